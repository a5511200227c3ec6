import { randomBytes } from 'node:crypto'
import { resolve } from 'node:path'
import { type Assignment, assignmentsIn } from '../../compose/env-file.js'
import { readBytesOrEmpty } from '../../lib/files.js'
import { digest, fileDigest } from '../../lib/fingerprint.js'
import { type GeneratedKey, generatedKeysOf, type InitArtifact } from '../../plugins/artifact-schema.js'
import { keyNames } from './key-names.js'
import type { Artifact, Credential } from './kind.js'

// The keys of an env file that `generate` lists.

const DEFAULT_BYTES = 32

/** Those that are missing or blank. A key that takes its value from the shell is neither. */
export function blankKeys(artifact: InitArtifact, content: Buffer): string[] {
  const assignments = assignmentsIn(content)
  return keyNames(artifact).filter((key) => {
    const last = assignments.findLast((each) => each.key === key)
    return !last || isBlank(last)
  })
}

export function isBlank({ value, written }: Assignment): boolean {
  return value !== undefined && /^(''|"")?$/.test(written)
}

/** Those that have a value. */
export function generatedValues(artifact: InitArtifact, content: Buffer): Map<string, string> {
  const blank = blankKeys(artifact, content)
  const wanted = keyNames(artifact).filter((key) => !blank.includes(key))
  const own = assignmentsIn(content).filter(({ key }) => wanted.includes(key))
  return new Map(own.flatMap(({ key, value }) => (value ? [[key, value]] : [])))
}

/** A value for each blank key. */
export function newValues(artifact: InitArtifact, content: Buffer): Record<string, string> {
  const values = generatedValues(artifact, content)
  const blank = blankKeys(artifact, content)
  const keys = generatedKeysOf(artifact).filter(({ key }) => blank.includes(key))
  for (const each of keys)
    values.set(each.key, sharedValue(artifact, each, values) ?? randomValue(sourceOf(artifact, each)))
  return Object.fromEntries(keys.map(({ key }) => [key, values.get(key) ?? '']))
}

export function keyCredentials(artifact: Artifact, example: Buffer): Credential[] {
  const content = artifact.generate ? readBytesOrEmpty(artifact.file) : Buffer.alloc(0)
  const values = generatedValues(artifact, content)
  const blank = blankKeys(artifact, content)
  const placeholders = generatedValues(artifact, example)
  return generatedKeysOf(artifact).map((each) => {
    const shared = sharedValue(artifact, each, values)
    return {
      path: keyPath(artifact.path, each.key),
      key: { name: each.key, file: artifact.path, ...(artifact.fault && { example: artifact.copy_from }) },
      generated: true,
      fingerprint: blank.includes(each.key) ? undefined : digest(values.get(each.key) ?? ''),
      remade: blank.includes(each.key) && shared ? digest(shared) : undefined,
      isPlaceholder: values.has(each.key) && values.get(each.key) === placeholders.get(each.key),
    }
  })
}

/** What a record or a plan calls a key of this file. */
export function keyPath(path: string, key: string): string {
  return `${path}:${key}`
}

/** Today's fingerprint of a generated file or key that a record lists. */
export function fingerprintAt(dir: string, path: string): string | undefined {
  const value = valueAt(dir, path)
  return value ? digest(value) : fileDigest(resolve(dir, path))
}

/** The value of PATH:KEY. */
export function valueAt(dir: string, path: string): string | undefined {
  const key = splitKeyPath(path)
  return key && generatedValues({ path, generate: [key.name] }, readBytesOrEmpty(resolve(dir, key.file))).get(key.name)
}

export function splitKeyPath(path: string): Credential['key'] {
  const [, file, name] = /^(.+):(.+)$/.exec(path) ?? []
  return file && name ? { file, name } : undefined
}

/** Keys that `same_as` joins have one value, whichever of them still holds it. */
function sharedValue(artifact: InitArtifact, own: GeneratedKey, values: Map<string, string>): string | undefined {
  const { key } = sourceOf(artifact, own)
  const others = generatedKeysOf(artifact).filter(({ same_as }) => same_as === key)
  return values.get(key) ?? others.map((each) => values.get(each.key)).find(Boolean)
}

function sourceOf(artifact: InitArtifact, own: GeneratedKey): GeneratedKey {
  return generatedKeysOf(artifact).find(({ key }) => key === own.same_as) ?? own
}

function randomValue({ format = 'hex', bytes = DEFAULT_BYTES, prefix = '' }: GeneratedKey): string {
  return prefix + randomBytes(bytes).toString(format)
}
