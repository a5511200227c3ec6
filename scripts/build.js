// Makes all that the package ships and git does not hold: dist/ and oclif's manifest.
import { execFileSync } from 'node:child_process'
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { Plugin } from '@oclif/core'
import { build } from 'esbuild'
import { toJSONSchema } from 'zod/mini'
import { bundle } from './bundle.js'

const root = fileURLToPath(new URL('..', import.meta.url))
process.chdir(root)
for (const output of ['dist', 'oclif.manifest.json']) rmSync(output, { recursive: true, force: true })

const metafile = await bundle()

// Without a manifest, oclif imports every command at each start.
const plugin = new Plugin({ root, type: 'core', ignoreManifest: true, errorOnManifestCreate: true })
await plugin.load()
const { commands } = plugin.manifest
for (const [id, summary] of Object.entries((await importSource('src/cli/short-verbs.ts')).VERB_SUMMARIES)) {
  const description = `The same as sitectl compose ${id}. For its flags, run sitectl ${id} --help.`
  commands[id] ??= { ...commands.compose, id, summary, description, usage: `${id} [ARGUMENT...]`, examples: undefined }
}
writeFileSync('oclif.manifest.json', JSON.stringify(plugin.manifest))

// Types for plugin authors, from the same source.
execFileSync('node_modules/.bin/tsc', ['--project', 'tsconfig.types.json'], { stdio: 'inherit' })

// Only what index.d.ts leads to is shipped. That includes the libraries' types, so the package needs no dependencies.
const listing = [
  '--ignoreConfig',
  '--listFilesOnly',
  '--module',
  'nodenext',
  '--types',
  'node',
  'dist/types/index.d.ts',
]
const used = execFileSync('node_modules/.bin/tsc', listing, { encoding: 'utf8' }).split('\n')
for (const file of readdirSync('dist/types', { recursive: true }).filter((name) => name.endsWith('.d.ts'))) {
  if (!used.some((each) => each.endsWith(`/dist/types/${file}`))) rmSync(`dist/types/${file}`)
}
for (const file of used) {
  const [, path, library] = /.*\/node_modules\/(((?:@[^/]+\/)?[^/]+)\/.*)/.exec(file) ?? []
  if (!library || file.startsWith(`${root}dist/`) || /^(@types\/node|undici-types|@?typescript)/.test(library)) continue
  for (const each of [path, `${library}/package.json`])
    cpSync(`node_modules/${each}`, `dist/types/node_modules/${each}`)
}

// JSON Schemas for editors, from the schemas that validate.
const schemas = await importSource('src/plugins/schema.ts')
mkdirSync('dist/schema')
for (const [name, schema] of Object.entries({ sitectl: schemas.siteFileSchema, plugin: schemas.pluginFileSchema })) {
  writeFileSync(`dist/schema/${name}.json`, JSON.stringify(toJSONSchema(schema, { target: 'draft-7' }), null, 2))
}

// The licences of the code that the bundle took in.
const bundled = Object.keys(metafile.inputs).flatMap(
  (input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? [],
)
const notices = [...new Set(bundled)].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'))
  const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file))
  return [
    `${name} ${version} (${license})`,
    ...texts.map((file) => readFileSync(`${folder}/${file}`, 'utf8').trim()),
  ].join('\n\n')
})
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', `${notices.join(`\n\n${'-'.repeat(78)}\n\n`)}\n`)

async function importSource(file) {
  const { outputFiles } = await build({
    entryPoints: [file],
    bundle: true,
    format: 'esm',
    platform: 'node',
    write: false,
  })
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`)
}
