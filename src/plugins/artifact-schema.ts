import { posix } from 'node:path'
import * as z from 'zod/mini'
import { isLocalHost, LOCAL_DOMAINS } from './local-names.js'
import { countUpTo, distinct, innerPath, optional, text, variableName, word } from './schema-parts.js'

const generatedKey = z
  .strictObject({
    key: variableName,
    format: optional(word(['hex', 'base64', 'base64url']), 'The default is hex.'),
    bytes: optional(countUpTo(1024), 'How many random bytes the value holds. The default is 32.'),
    prefix: optional(z.string(), 'Text that stands before the random part.'),
    same_as: optional(variableName, 'Another key in this list, whose value this one gets.'),
  })
  .check(
    z.refine(({ same_as, format, bytes, prefix }) => !same_as || (format ?? bytes ?? prefix) === undefined, {
      error: 'has same_as, so it takes no format, bytes or prefix',
    }),
  )

const generate = z
  .array(
    z.union([variableName, generatedKey], {
      error: 'must be the name of a variable, or a map such as { key: APP_KEY, format: base64 }',
    }),
  )
  .check(
    distinct((entry) => longForm(entry).key, 'repeats a key'),
    z.superRefine((entries, context) => {
      const keys = entries.map(longForm)
      keys.forEach(({ same_as }, index) => {
        if (!same_as || keys.some((other) => other.key === same_as && !other.same_as)) return
        const message = 'must be another key in this list, which has no same_as itself'
        context.addIssue({ code: 'custom', path: [index, 'same_as'], message })
      })
    }),
  )

const host = text.check(
  z.refine(isLocalHost, {
    error: `must be a local name with no scheme or port: localhost, a loopback address, or a name that ends in .${LOCAL_DOMAINS.join(', .')}`,
  }),
)

const artifact = z
  .strictObject({
    path: innerPath.check(z.describe('A file in the checkout, or a folder if it ends in "/".')),
    value_from: optional(word(['HostUID', 'RandomSecret', 'LocalCertificate']), 'What sitectl writes into the file.'),
    copy_from: optional(innerPath, 'A file in the checkout that sitectl copies.'),
    generate: optional(generate, 'Keys of an env file that get random values.'),
    key_path: optional(innerPath, "Where a certificate's key goes."),
    hosts: optional(z.array(host).check(z.minLength(1)), 'The local names that a certificate is for.'),
  })
  .check(
    z.refine(({ value_from, copy_from }) => !(value_from && copy_from), {
      error: 'takes value_from or copy_from, not both',
    }),
    z.refine(({ path, value_from, copy_from }) => !(path.endsWith('/') && (value_from || copy_from)), {
      error: 'is a folder, so it takes neither value_from nor copy_from',
    }),
    z.refine(({ path, copy_from }) => !copy_from || posix.normalize(path) !== posix.normalize(copy_from), {
      error: 'cannot be a copy of itself',
    }),
    z.refine(({ path, value_from, generate }) => !generate || !(value_from || path.endsWith('/')), {
      error: 'is for an env file, so it goes with neither value_from nor a folder',
      path: ['generate'],
    }),
    z.refine(({ value_from, key_path, hosts }) => value_from === 'LocalCertificate' || !(key_path || hosts), {
      error: 'takes key_path and hosts only with value_from: LocalCertificate',
    }),
    z.refine(({ value_from, key_path }) => value_from !== 'LocalCertificate' || /[^/]$/.test(key_path ?? ''), {
      error: 'needs key_path: the file for the key, such as certs/site.key',
    }),
  )

export const artifactsSchema = z.array(artifact).check(
  distinct(({ path }) => plainPath(path), 'repeats a path'),
  z.superRefine((artifacts, context) => {
    const taken = artifacts.flatMap(({ path, copy_from }) => [path, copy_from ?? []].flat()).map(plainPath)
    artifacts.forEach(({ key_path }, index) => {
      if (!key_path) return
      if (taken.includes(plainPath(key_path)))
        context.addIssue({ code: 'custom', path: [index, 'key_path'], message: 'must be a file of its own' })
      taken.push(plainPath(key_path))
    })
  }),
)

export type InitArtifact = z.infer<typeof artifact>
export type GeneratedKey = z.infer<typeof generatedKey>

/** The keys of `generate`, each as a map. */
export function generatedKeysOf({ generate = [] }: InitArtifact): GeneratedKey[] {
  return generate.map(longForm)
}

function longForm(entry: string | GeneratedKey): GeneratedKey {
  return typeof entry === 'string' ? { key: entry } : entry
}

function plainPath(path: string): string {
  return posix.join(path, '.').replace(/\/$/, '')
}
