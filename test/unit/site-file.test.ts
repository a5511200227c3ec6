import { expect } from 'vitest'
import { readYaml } from '../../src/lib/yaml-file.js'
import { siteFileSchema } from '../../src/plugins/schema.js'
import { loadSite } from '../../src/site/site.js'
import { offlineTest as test } from '../support/sandbox.js'

const CLEAN =
  'create_definitions:\n  - name: café\n    docker_compose_init:\n      - |\n        a\n        b\n      - [sleep, 1.10, true]\n'
const one = (lines) => `create_definitions:\n  - name: a\n${lines.replace(/^/gm, '    ')}\n`
const generate = (item) => one(`init_artifacts: [{ path: .env, copy_from: a, generate: [${item}] }]`)
const bomb = [...'bcdefghij']
  .map((name, index) => `${name}: &${name} [${Array(9).fill(`*${'abcdefghi'[index]}`)}]`)
  .join('\n')

function read(sandbox, content) {
  return readYaml(sandbox.site({ 'sitectl.yaml': content }).path('sitectl.yaml'), siteFileSchema)
}

test.for([
  ['as it is', CLEAN],
  ['with a byte order mark', `\uFEFF${CLEAN}`],
  ['with CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['with no final newline', CLEAN.trimEnd()],
  ['with comments and a document marker', `# à\n---\n${CLEAN}# end`],
  ['with empty values', `plugin:\n${CLEAN}    images:\n`],
])('a file %s', ([, content], { sandbox }) => {
  expect(read(sandbox, content)).toEqual({
    create_definitions: [{ name: 'café', docker_compose_init: ['a\nb\n', ['sleep', '1.10', 'true']] }],
  })
})

test.for([
  ['a misspelt key', one('images:\n  - servce: web'), ':4:9: Unknown key "servce". Did you mean "service"?'],
  [
    'a misspelt value',
    one('images:\n  - { service: a, build_policy: allways }'),
    ':4:23: create_definitions[0].images[0].build_policy must be one of',
  ],
  ['a missing name', 'create_definitions:\n  - default: true\n', ':2:5: create_definitions[0].name is missing.'],
  [
    'a command outside a list',
    one('docker_compose_up: make up'),
    ':3:5: create_definitions[0].docker_compose_up must be a list.',
  ],
  ['a command with a colon', one('docker_compose_up:\n  - echo a: b'), 'needs quotes'],
  [
    'a path that leaves the checkout',
    one('init_artifacts: [{ path: a/../../b }]'),
    'must be a relative path inside the checkout',
  ],
  ['the checkout as an artifact', one('init_artifacts: [{ path: ./ }]'), 'must be a relative path inside the checkout'],
  ["git's own folder", one('init_artifacts: [{ path: .git/ }]'), 'must be a relative path inside the checkout'],
  ['a path given twice', one('init_artifacts: [{ path: a }, { path: ./a }]'), 'init_artifacts[1] repeats a path'],
  ['two sources', one('init_artifacts: [{ path: a, copy_from: b, value_from: HostUID }]'), 'not both'],
  ['a misspelt key of a command', one('commands: { db: { servce: db } }'), 'Did you mean "service"?'],
  ['a list of commands', one('commands: [db]'), 'commands must be a map of keys and values.'],
  ['a command that is only text', one('commands: { db: psql }'), 'commands.db must be a map'],
  ['half a command', one('commands: { db: { service: db } }'), 'commands.db needs either "run"'],
  ['a misspelt key to generate', generate('{ key: A, formt: hex }'), 'Unknown key "formt". Did you mean "format"?'],
  ['an unknown format', generate('{ key: A, format: hax }'), 'generate[0].format must be one of hex'],
  ['nothing to generate', generate('{ format: hex }'), 'generate[0].key is missing.'],
  ['too many bytes', generate('{ key: A, bytes: 5000 }'), 'generate[0].bytes must be at most 1024.'],
  ['a key that is no variable', generate('"A B"'), 'generate[0] must be the name of a variable'],
  ['a list as a key', generate('[A]'), 'generate[0] must be'],
  ['an option given twice', one('options: [{ key: A }, { key: A }]'), 'options[1] repeats a key'],
  ['a key given twice', one('name: b'), ':3:5: "name" is given twice.'],
  ['nothing', '# only a comment\n', 'needs either "plugin" or "create_definitions"'],
  ['tabs', 'create_definitions:\n\t- name: a\n', ':2:1: Tabs are not allowed'],
  ['CR alone', `# note\n${CLEAN}`.replaceAll('\n', '\r'), ':1: a line ends in CR alone.'],
  ['a code fence', `\uFEFF\`\`\`yaml\n${CLEAN}\`\`\`\n`, ':1: a Markdown code fence'],
  ['a no-break space after a key', CLEAN.replace('name: ', 'name:\u00A0'), ':2: this line has a no-break'],
  ['no-break spaces for indentation', 'plugin: a\n\u00A0\u00A0definition: b\n', ':2: this line has a no-break'],
  ['Latin-1', Buffer.from(CLEAN, 'latin1'), ':2: this is not UTF-8 text.'],
  ['UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'), ':1: this is not UTF-8 text.'],
  ['more than 1 MiB', CLEAN + '#'.repeat(1024 * 1024), 'larger than the limit of 1 MiB'],
  ['an alias bomb', `a: &a [x]\n${bomb}`, 'its aliases cannot be expanded'],
  ['an alias inside its anchor', 'plugin: &a [*a]', 'its aliases cannot be expanded'],
  ['endless nesting', `plugin: ${'['.repeat(20_000)}${']'.repeat(20_000)}`, 'sitectl.yaml'],
])('a file with %s is refused', ([, content, wording], { sandbox }) => {
  expect(() => read(sandbox, content)).toThrow(
    expect.objectContaining({ code: 'FileInvalid', message: expect.stringContaining(wording) }),
  )
})

test('an unknown key may be one of a newer sitectl', ({ sandbox }) => {
  expect(() => read(sandbox, one('novelty: true'))).toThrow(
    expect.objectContaining({ advice: expect.arrayContaining([expect.stringContaining('a newer sitectl')]) }),
  )
})

test("additions follow the plugin's own, and replace those of the same path or name", async ({ sandbox }) => {
  const own = {
    name: 'default',
    init_artifacts: [{ path: 'a' }, { path: './b' }],
    first_start: ['one'],
    commands: { db: { run: 'theirs' }, sh: { run: 'sh' } },
  }
  const added = {
    init_artifacts: [{ path: 'b', value_from: 'HostUID' }],
    first_start: ['two'],
    commands: { db: { run: 'ours' } },
  }
  const { dir } = sandbox.site({
    'sitectl.yaml': { plugin: './plugin', ...added },
    'plugin/plugin.yaml': { name: 'wiki', create_definitions: [own] },
  })
  expect((await loadSite({ dir, env: {} })).definition).toEqual({
    name: 'default',
    init_artifacts: [{ path: 'a' }, ...added.init_artifacts],
    first_start: ['one', 'two'],
    commands: { db: { run: 'ours' }, sh: { run: 'sh' } },
  })
})
