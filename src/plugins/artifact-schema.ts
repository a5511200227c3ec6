import { posix } from 'node:path'
import * as z from 'zod/mini'
import { distinct, innerPath, optional, text, variableName, word } from './schema-parts.js'

const generatedKey = z.strictObject({
  key: variableName,
  format: optional(word(['hex', 'base64', 'base64url']), 'The default is hex.'),
  bytes: optional(z.int().check(z.gte(1), z.lte(1024)), 'How many random bytes the value holds.'),
  prefix: optional(z.string(), 'Text that stands before the random part.'),
  same_as: optional(variableName, 'Another key, whose value this one gets.'),
})

const artifact = z
  .strictObject({
    path: innerPath.check(z.describe('A file in the checkout, or a folder if it ends in "/".')),
    value_from: optional(word(['HostUID', 'RandomSecret']), 'What sitectl writes into the file.'),
    copy_from: optional(innerPath, 'A file in the checkout that sitectl copies.'),
    generate: optional(z.array(z.union([variableName, generatedKey])), 'Keys of an env file that get random values.'),
    key_path: optional(innerPath, "Where a certificate's key goes."),
    hosts: optional(z.array(text), 'The names that a certificate is for.'),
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
  )

export const artifactsSchema = z
  .array(artifact)
  .check(distinct(({ path }) => posix.join(path, '.').replace(/\/$/, ''), 'repeats a path'))

export type InitArtifact = z.infer<typeof artifact>
export type GeneratedKey = z.infer<typeof generatedKey>
