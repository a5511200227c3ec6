import { randomUUID } from 'node:crypto'
import { createWriteStream, openSync, renameSync, rmSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Writable } from 'node:stream'
import { SitectlError } from '../lib/errors.js'
import { fileError, realPathIfPresent, statIfPresent } from '../lib/files.js'

const SIGNALS: NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP']

/** The file, which is private, gets its name only once `write` has ended the stream and succeeded. */
export async function writeWhole(path: string, write: (stream: Writable) => Promise<void>): Promise<void> {
  if (statIfPresent(path)?.isFile() === false)
    throw new SitectlError(`${path} is not a file.`, { code: 'FileAccess', advice: ["Give a file's name."] })
  const file = realPathIfPresent(path) ?? resolve(path)
  const partial = `${file}.${randomUUID().slice(0, 8)}.partial`
  const change = <T>(operation: () => T): T => {
    try {
      return operation()
    } catch (error) {
      throw fileError('write', file, error)
    }
  }
  const stream = createWriteStream(partial, { fd: change(() => openSync(partial, 'wx', 0o600)), flush: true })
  const discard = (): void => {
    for (const name of SIGNALS) process.off(name, interrupt)
    stream.destroy()
    rmSync(partial, { force: true })
  }
  const interrupt = (signal: NodeJS.Signals): void => {
    discard()
    process.kill(process.pid, signal)
  }
  for (const name of SIGNALS) process.on(name, interrupt)
  try {
    await write(stream)
    change(() => renameSync(partial, file))
  } finally {
    discard()
  }
}
