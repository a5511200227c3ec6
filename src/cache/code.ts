import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { Script } from 'node:vm'
import { digest } from '../lib/fingerprint.js'
import { removeOlderThan } from '../lib/old-files.js'
import { stateFolders } from '../lib/user-folders.js'

const KEPT_MS = 30 * 24 * 60 * 60 * 1000
const CHECKSUM_LENGTH = digest('').length

/**
 * Loads the chunks of a bundle with the bytecode that an earlier run compiled, since compiling takes longer than a
 * repeat `up`. Node has such a cache only from version 22 on. This one follows the same two variables.
 */
export class CodeCache {
  readonly #folder = process.env.NODE_COMPILE_CACHE
    ? join(process.env.NODE_COMPILE_CACHE, 'sitectl')
    : join(stateFolders().cache, 'code')
  readonly #isOn = !process.env.NODE_DISABLE_COMPILE_CACHE
  readonly #modules = new Map<string, { exports: unknown }>()
  readonly #unsaved = new Map<string, Script>()

  /** Bytecode is kept apart for each `use`, and holds only the functions which that use has called. */
  constructor(
    readonly bundle: string,
    readonly use: unknown,
  ) {}

  load(chunk: string): unknown {
    const known = this.#modules.get(chunk)
    if (known) return known.exports
    const filename = join(this.bundle, chunk)
    const saved = join(this.#folder, digest([process.version, process.arch, this.use, chunk]))
    const cachedData = this.#isOn ? readBytecode(saved) : undefined
    // The build makes each chunk one function, in ASCII.
    const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData })
    if (this.#isOn && (!cachedData || script.cachedDataRejected)) this.#unsaved.set(saved, script)
    const module = { exports: {} }
    this.#modules.set(chunk, module)
    const meta = {
      filename,
      dirname: this.bundle,
      get url() {
        return pathToFileURL(filename).href
      },
    }
    const load = (id: string): unknown => (id.startsWith('./') ? this.load(id.slice(2)) : require(id))
    script.runInThisContext()(module, Object.assign(load, { resolve: require.resolve }), meta)
    return module.exports
  }

  save(): void {
    if (this.#unsaved.size === 0) return
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 })
      for (const [file, script] of this.#unsaved) {
        const bytecode = script.createCachedData()
        writeFileSync(file, Buffer.concat([Buffer.from(digest(bytecode)), bytecode]), { mode: 0o600 })
      }
      removeOlderThan(this.#folder, KEPT_MS)
    } catch {
      // An unwritable cache costs time, and nothing else.
    }
  }
}

/** V8 does not check bytecode, so it gets none that is damaged, half written, or that another user could have written. */
function readBytecode(file: string): Buffer | undefined {
  try {
    const stats = statSync(file, { throwIfNoEntry: false })
    if (!stats || stats.uid !== process.getuid?.() || (stats.mode & 0o022) !== 0) return undefined
    const bytes = readFileSync(file)
    const bytecode = bytes.subarray(CHECKSUM_LENGTH)
    return bytes.toString('latin1', 0, CHECKSUM_LENGTH) === digest(bytecode) ? bytecode : undefined
  } catch {
    return undefined
  }
}
