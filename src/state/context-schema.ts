import * as z from 'zod/mini'

const text = z.optional(z.string())
const paths = z.optional(z.array(z.string()))

export const contextSchema = z.looseObject({
  name: z.string(),
  type: z.enum(['local', 'remote']),
  'project-dir': z.string(),
  plugin: text,
  'compose-project-name': text,
  'compose-file': paths,
  'env-file': paths,
  'ssh-hostname': text,
  'ssh-user': text,
  'ssh-port': z.optional(z.int()),
  'ssh-key': text,
})

export const configSchema = z.looseObject({
  version: z.literal(1),
  'current-context': text,
  contexts: z.array(contextSchema),
})

export type Context = z.infer<typeof contextSchema>
export type SavedConfig = z.infer<typeof configSchema>
