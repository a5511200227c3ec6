import { readFileSync } from 'node:fs'
import { SitectlError } from './errors.js'
import { statIfPresent, unlessMissing } from './files.js'

const MAX_BYTES = 1024 * 1024

/** A settings file's text, byte order mark included, or `undefined` when there is no such file. */
export function readTextFile(file: string): string | undefined {
  const stats = statIfPresent(file)
  if (!stats) return undefined
  if (!stats.isFile()) throw invalidFile(`${file} is not a file.`, 'Put a YAML file in its place.')
  if (stats.size > MAX_BYTES) throw invalidFile(`${file} is larger than the limit of 1 MiB.`, 'Shorten it.')
  const bytes = unlessMissing(file, (path) => readFileSync(path))
  const text = new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes)
  const undecodable = text.search(/[\0\uFFFD]/)
  if (undecodable === -1) return text
  throw invalidFile(
    `${file}:${lineAt(text, undecodable)}: this is not UTF-8 text.`,
    'Save the file with the encoding UTF-8.',
  )
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length
}

export function invalidFile(message: string, ...advice: string[]): SitectlError {
  return new SitectlError(message, { code: 'FileInvalid', advice })
}
