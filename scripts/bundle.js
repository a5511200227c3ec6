// Start-up time is mostly the number of files that Node loads, so the bundle is laid out for the two commonest runs.
import { readdirSync, readFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { relative, resolve } from 'node:path'
import { build } from 'esbuild'

/** What starts Docker, and what a repeat `up` needs besides. Each becomes one chunk. */
const STARTING = 'src/cli/compose.ts'
const OBSERVING = 'src/cli/plain-up.ts'
/** Pass-through and `--help` can load these, and must not pay for observing. */
const LIGHT = [
  'src/state/context-schema.ts',
  'src/workflows/remote.ts',
  'src/site/identity/known-project.ts',
  'src/cli/oclif.ts',
]

/** Writes dist/, with one entry per command. Resolves to esbuild's account of it. */
export async function bundle() {
  const commands = readdirSync('src/commands', { recursive: true }).filter((file) => file.endsWith('.ts'))
  const options = {
    entryPoints: ['src/main.ts', 'src/index.ts', ...commands.map((file) => `src/commands/${file}`)],
    outdir: 'dist',
    outbase: 'src',
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    external: ['typescript'],
    // Bundled CommonJS libraries expect these three. Making `require` is slow, so that waits until it is called.
    define: { __filename: 'import.meta.filename', __dirname: 'import.meta.dirname' },
    banner: {
      js: `const __realRequire = () => process.getBuiltinModule('node:module').createRequire(import.meta.url);
const require = Object.assign((id) => process.getBuiltinModule(id) ?? __realRequire()(id), { resolve: (...args) => __realRequire().resolve(...args) });`,
    },
    metafile: true,
    logLevel: 'warning',
  }
  const { metafile } = await build({ ...options, write: false })
  const entries = Object.values(metafile.outputs).flatMap(({ entryPoint }) => entryPoint ?? [])
  return (await build({ ...options, plugins: [sharedChunks(entries), lazyBuiltins] })).metafile
}

/** esbuild makes a chunk for each set of entries that share code. When all of them import a module, it is one chunk. */
function sharedChunks(entries) {
  const load = ({ path }) => {
    const file = relative('.', path)
    if (!entries.includes(file) || file === 'src/main.ts') return undefined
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
