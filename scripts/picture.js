// Runs the example twice and draws what sitectl printed as docs/up.svg, for the README.
import { spawnSync } from 'node:child_process'
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const STYLES = { 1: 'font-weight="bold"', 2: 'fill="#8b949e"', 32: 'fill="#3fb950"', 36: 'fill="#58c4dc"' }
const LINE_HEIGHT = 18
const ESCAPE = '\x1b['

const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url))
const scratch = mkdtempSync(join(tmpdir(), 'sitectl-picture-'))
const cwd = join(scratch, 'hello')
cpSync(inProject('examples/hello'), cwd, { recursive: true, filter: (path) => !/\/(secrets|\.env)$/.test(path) })
const env = {
  ...process.env,
  NO_COLOR: undefined,
  FORCE_COLOR: '1',
  COMPOSE_PROGRESS: 'quiet',
  SITECTL_DATA_DIR: join(scratch, 'data'),
  SITECTL_CACHE_DIR: join(scratch, 'cache'),
}

function typed(words) {
  const { stdout, status } = spawnSync('sh', ['-c', `"$0" ${words} 2>&1`, inProject('bin/run.js')], {
    cwd,
    env,
    encoding: 'utf8',
  })
  if (status !== 0) throw new Error(stdout)
  return `${ESCAPE}1m$ sitectl ${words}${ESCAPE}22m\n${stdout}`
}

/** sitectl's colours never nest, so each code styles the text up to the next one. */
function spans(line) {
  const [plain, ...styled] = line.replaceAll('&', '&amp;').replaceAll('<', '&lt;').split(ESCAPE)
  const span = (part) =>
    part.replace(/^(\d+)m(.*)/, (_, code, text) => (STYLES[code] ? `<tspan ${STYLES[code]}>${text}</tspan>` : text))
  return plain + styled.map(span).join('')
}

const lines = `${typed('compose up')}\n${typed('compose up')}`.trimEnd().split('\n')
typed('compose clean --yes')
rmSync(scratch, { recursive: true })

const height = (lines.length + 1.5) * LINE_HEIGHT
const texts = lines.map(
  (line, index) => `<text x="16" y="${(index + 1.5) * LINE_HEIGHT}" xml:space="preserve">${spans(line)}</text>`,
)
writeFileSync(
  inProject('docs/up.svg'),
  `<svg xmlns="http://www.w3.org/2000/svg" width="620" height="${height}" font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="13" fill="#e6edf3">
<title>A first and a second sitectl compose up</title>
<rect width="100%" height="100%" rx="8" fill="#0d1117"/>
${texts.join('\n')}
</svg>
`,
)
