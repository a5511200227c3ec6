// Start-up time is mostly the code that Node loads and compiles, so the bundle is laid out for the commonest runs.
import { createHash } from 'node:crypto'
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { relative, resolve } from 'node:path'
import { build, transform } from 'esbuild'

/** What a pass-through needs, and what a repeat `up` needs besides. Each becomes one chunk. */
const STARTING = 'src/cli/compose.ts'
const OBSERVING = 'src/cli/plain-up.ts'
/** Pass-through and `--help` can load these, and must not pay for observing. */
const LIGHT = [
  'src/main.ts',
  'src/state/context-schema.ts',
  'src/workflows/remote.ts',
  'src/site/identity/known-project.ts',
  'src/cli/oclif.ts',
]

const COMMON = { bundle: true, platform: 'node', target: 'node20', metafile: true, logLevel: 'warning' }
/** Bundled CommonJS libraries expect these. */
const FILE_NAMES = { __filename: 'import.meta.filename', __dirname: 'import.meta.dirname' }

/** Writes dist/. Resolves to esbuild's account of the files that went into it. */
export async function bundle() {
  const [commands, daily] = await Promise.all([bundleCommands(), bundleDaily()])
  await build({
    ...COMMON,
    entryPoints: ['src/start.ts'],
    outfile: 'dist/start.cjs',
    external: ['./cli/oclif.js'],
    define: { BUILD_ID: JSON.stringify(daily.id), 'import.meta.dirname': '__dirname' },
    plugins: [lazyBuiltins],
  })
  return { inputs: { ...commands.inputs, ...daily.inputs } }
}

/** ES modules for oclif and for plugins, with one entry per command. */
async function bundleCommands() {
  const commands = readdirSync('src/commands', { recursive: true }).filter((file) => file.endsWith('.ts'))
  const { metafile } = await buildChunks({
    entryPoints: ['src/cli/oclif.ts', 'src/index.ts', ...commands.map((file) => `src/commands/${file}`)],
    outdir: 'dist',
    outbase: 'src',
    chunkNames: 'chunks/[name]-[hash]',
    external: ['typescript'],
    // Making `require` is slow, so that waits until it is called.
    banner: {
      js: `const __realRequire = () => process.getBuiltinModule('node:module').createRequire(import.meta.url);
const require = Object.assign((id) => process.getBuiltinModule(id) ?? __realRequire()(id), { resolve: (...args) => __realRequire().resolve(...args) });`,
    },
  })
  return metafile
}

/** What runs without oclif, as the scripts that src/cache/code.ts loads. Node 20 cannot keep an ES module's bytecode. */
async function bundleDaily() {
  const { metafile, outputFiles } = await buildChunks({
    entryPoints: ['src/main.ts'],
    outdir: 'dist/daily',
    outExtension: { '.js': '.cjs' },
    write: false,
  })
  if (Object.keys(metafile.inputs).some((file) => file.includes('@oclif/')))
    throw new Error('src/main.ts imports oclif')
  // esbuild splits only ES modules, so each chunk is converted afterwards.
  const asScript = {
    format: 'cjs',
    define: { 'import.meta': '__meta' },
    supported: { 'dynamic-import': false },
    minifyWhitespace: true,
    legalComments: 'none',
    lineLimit: 200,
  }
  const hash = createHash('sha256')
  mkdirSync('dist/daily', { recursive: true })
  for (const { path, text } of outputFiles) {
    const { code } = await transform(text, asScript)
    const script = `(function (module, require, __meta) {'use strict';${inAscii(code)}})`
    writeFileSync(path, script)
    hash.update(script)
  }
  return { inputs: metafile.inputs, id: hash.digest('hex') }
}

/** esbuild leaves other characters only in regular expressions, where an escape means the same. */
function inAscii(code) {
  return code.replace(/[\u0080-\uffff]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

async function buildChunks(own) {
  const options = { ...COMMON, splitting: true, format: 'esm', define: FILE_NAMES, ...own }
  const { metafile } = await build({ ...options, write: false })
  const entries = Object.values(metafile.outputs).flatMap(({ entryPoint }) => entryPoint ?? [])
  return build({ ...options, plugins: [sharedChunks(entries), lazyBuiltins] })
}

/** esbuild makes a chunk for each set of entries that share code. When all of them import a module, it is one chunk. */
function sharedChunks(entries) {
  const load = ({ path }) => {
    const file = relative('.', path)
    if (!entries.includes(file)) return undefined
    const shared = [STARTING, ...(LIGHT.includes(file) ? [] : [OBSERVING])].filter((each) => each !== file)
    const imports = shared.map((each) => `import ${JSON.stringify(resolve(each))};`)
    return { contents: imports.join('') + readFileSync(path, 'utf8'), loader: 'ts' }
  }
  return { name: 'shared-chunks', setup: (build) => build.onLoad({ filter: /\.ts$/ }, load) }
}

/**
 * Importing a built-in module evaluates all its exports, and so loads much that is never used. This reads only those
 * that are. Each library has its own copy, since a shared one would become a chunk of its own.
 */
const lazyBuiltins = {
  name: 'lazy-builtins',
  setup(build) {
    build.onResolve({ filter: /^node:/ }, ({ path, kind, importer }) => {
      const library = /.*node_modules\/((@[^/]+\/)?[^/]+)/.exec(importer)?.[1] ?? ''
      return kind === 'import-statement' && isBuiltin(path)
        ? { path, namespace: 'builtin', suffix: `?${library}` }
        : undefined
    })
    build.onLoad({ filter: /./, namespace: 'builtin' }, async ({ path }) => {
      const names = Object.keys(await import(path)).filter((name) => name !== 'default')
      const lines = names.map((name) => `export const ${name} = /* @__PURE__ */ exportOf('${name}')`)
      const head = [`const builtin = process.getBuiltinModule('${path}')`, 'const exportOf = (name) => builtin[name]']
      return { contents: [...head, 'export default builtin', ...lines].join('\n') }
    })
  },
}
