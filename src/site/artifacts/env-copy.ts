import { resolve } from 'node:path'
import { assignmentsIn, isEditable, withLines, withValues } from '../../compose/env-file.js'
import { ownLinesIn, withOwnLines, withoutOwnLines } from '../../compose/local-settings/own-lines.js'
import { readBytesOrEmpty } from '../../lib/files.js'
import { digest, fileDigest } from '../../lib/fingerprint.js'
import type { InitArtifact } from '../../plugins/artifact-schema.js'
import { isBlank, newValues } from './generated-keys.js'
import { keyNames } from './key-names.js'
import type { Artifact } from './kind.js'

// What sitectl writes into a copied env file.

/**
 * The example with these literal values, and with its other generated keys blank. Those are filled only once the copy
 * has named the project, and so it is known that no data needs an older value.
 */
export function firstContent(artifact: InitArtifact, dir: string, values: Record<string, string> = {}): Buffer {
  const example = exampleOf(artifact, dir)
  const blanks = Object.fromEntries(keyNames(artifact).map((key) => [key, '']))
  const all = { ...blanks, ...values }
  return Object.keys(all).length > 0 && isEditable(example) ? withValues(example, all) : example
}

/** The file with the lines of the `gained` keys added, and a value for each blank generated key. */
export function completedContent(artifact: Artifact, dir: string, gained: string[]): Buffer {
  const content = readCopy(artifact.file)
  const values = newValues(artifact, content)
  if (isFirstContent(artifact, dir, content)) return firstContent(artifact, dir, values)
  return withValues(withLines(content, linesOfKeys(exampleOf(artifact, dir), gained)), values, isBlank)
}

/** The file with these values. */
export function contentWith(artifact: Artifact, dir: string, values: Record<string, string>): Buffer {
  const content = readCopy(artifact.file)
  return isFirstContent(artifact, dir, content) ? firstContent(artifact, dir, values) : withValues(content, values)
}

/** Less the lines with this checkout's own name and ports, which come and go. */
export function readCopy(file: string): Buffer {
  return withoutOwnLines(readBytesOrEmpty(file))
}

/** `undefined` unless it is a file that this user can read. */
export function copyDigest(file: string): string | undefined {
  return fileDigest(file) && digest(readCopy(file))
}

/** New content for the file, with the lines that `readCopy` leaves out. */
export function keepingOwnLines(file: string, content: Buffer): Buffer {
  const own = fileDigest(file) ? ownLinesIn(readBytesOrEmpty(file)) : {}
  return Object.keys(own).length > 0 ? withOwnLines(content, own) : content
}

export function exampleOf({ copy_from }: InitArtifact, dir: string): Buffer {
  return copy_from ? readBytesOrEmpty(resolve(dir, copy_from)) : Buffer.alloc(0)
}

/** Such a file is made again from the example, so that the quotes which a blank value needed do not stay. */
function isFirstContent(artifact: Artifact, dir: string, content: Buffer): boolean {
  return content.equals(firstContent(artifact, dir))
}

/** As they are written, each with the comment on its line. */
function linesOfKeys(example: Buffer, keys: string[]): Buffer[] {
  return assignmentsIn(example)
    .filter(({ key }) => keys.includes(key))
    .map(({ start, end }) => {
      const [comment = ''] = /^[ \t]*#[^\r\n]*/.exec(example.toString('latin1', end)) ?? []
      return example.subarray(start, end + comment.length)
    })
}
