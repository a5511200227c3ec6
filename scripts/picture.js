// Starts, forks and restores the example, and draws what sitectl printed as docs/up.svg, for the README.
import { spawnSync } from 'node:child_process'
import { cpSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { stripVTControlCharacters } from 'node:util'

const STYLES = { 1: 'font-weight="bold"', 2: 'fill="#8b949e"', 32: 'fill="#3fb950"', 36: 'fill="#58c4dc"' }
const LINE_HEIGHT = 18
const CHARACTER_WIDTH = 7.9
const ESCAPE = '\x1b['
/** Left out, so that the picture fits on one screen: a step's details and its time, advice and blank lines. */
const DETAIL = /^( {3}| {2}→|✓ [a-z-]+ [\d.]+ m?s$|✓ Initialized|$)/

const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url))
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'sitectl-picture-')))
const cwd = join(scratch, 'hello')
cpSync(inProject('examples/hello'), cwd, { recursive: true, filter: (path) => !/\/(secrets|\.env)$/.test(path) })
const env = {
  ...process.env,
  NO_COLOR: undefined,
  FORCE_COLOR: '1',
  COMPOSE_PROGRESS: 'quiet',
  SITECTL_DATA_DIR: join(scratch, 'data'),
  SITECTL_CONFIG_DIR: join(scratch, 'config'),
  SITECTL_CACHE_DIR: join(scratch, 'cache'),
}

function shell(script) {
  const { stdout, status } = spawnSync('sh', ['-c', `exec 2>&1; ${script}`, inProject('bin/run.js')], {
    cwd,
    env,
    encoding: 'utf8',
  })
  if (status !== 0) throw new Error(stdout)
  return stdout
}

function typed(words) {
  const output = shell(`"$0" ${words}`).replaceAll(scratch, '~').split('\n')
  const shown = output.filter((line) => !DETAIL.test(stripVTControlCharacters(line)))
  return [`${ESCAPE}1m$ sitectl ${words}${ESCAPE}22m`, ...shown, '']
}

/** sitectl's colours never nest, so each code styles the text up to the next one. */
function spans(line) {
  const [plain, ...styled] = line.replaceAll('&', '&amp;').replaceAll('<', '&lt;').split(ESCAPE)
  const span = (part) =>
    part.replace(/^(\d+)m(.*)/, (_, code, text) => (STYLES[code] ? `<tspan ${STYLES[code]}>${text}</tspan>` : text))
  return plain + styled.map(span).join('')
}

shell('git init && git add . && git -c user.name=demo -c user.email=demo@example.org commit -m Hello')
const lines = ['up', 'up', 'fork ../review', 'down -v', 'undo --yes'].flatMap(typed).slice(0, -1)
for (const folder of [join(scratch, 'review'), cwd]) shell(`"$0" remove "${folder}" --yes --no-snapshot`)
rmSync(scratch, { recursive: true })

const width = Math.ceil(Math.max(...lines.map((line) => stripVTControlCharacters(line).length)) * CHARACTER_WIDTH) + 32
const height = (lines.length + 1.5) * LINE_HEIGHT
const texts = lines.map(
  (line, index) => `<text x="16" y="${(index + 1.5) * LINE_HEIGHT}" xml:space="preserve">${spans(line)}</text>`,
)
writeFileSync(
  inProject('docs/up.svg'),
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="13" fill="#e6edf3">
<title>sitectl up, fork and undo</title>
<rect width="100%" height="100%" rx="8" fill="#0d1117"/>
${texts.join('\n')}
</svg>
`,
)
