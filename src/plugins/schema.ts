import { posix } from 'node:path'
import * as z from 'zod/mini'

const text = z.string().check(z.minLength(1))

function optional<T extends z.ZodMiniType>(schema: T, description: string): z.ZodMiniOptional<T> {
  return z.optional(schema).check(z.describe(description))
}

/** A path below some folder, other than git's own files. */
const innerPath = text.check(
  z.refine((path) => !/^(\/|\.\.(\/|$)|\.\/?$|~\/|\.git(\/|$))|\0/.test(posix.normalize(path)), {
    error: 'must be a relative path inside the checkout',
  }),
)

const command = z.union([text, z.array(z.string()).check(z.minLength(1))], {
  error: 'must be a string or a list of words (a command that holds ": " needs quotes around it)',
})
const commands = z.array(command)

const artifact = z
  .strictObject({
    path: innerPath.check(z.describe('A file in the checkout, or a folder if it ends in "/".')),
    value_from: optional(z.enum(['HostUID', 'RandomSecret']), 'What sitectl writes into the file.'),
    copy_from: optional(innerPath, 'A file in the checkout that sitectl copies.'),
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

const volume = z.strictObject({ name: text.check(z.describe("The volume's key in the Compose file.")) })

const image = z.strictObject({
  service: text,
  image: optional(text, "The image's name. The Compose model wins."),
  build_policy: optional(z.enum(['IfNotPresent', 'OnChange', 'Always', 'Never']), 'The default is IfNotPresent.'),
  inputs: optional(z.array(text), 'Globs, relative to the build context, that narrow what OnChange watches.'),
})

/** Reports the second of two items that have the same identity. */
function distinct<T>(identity: (item: T) => string | undefined, message: string): z.core.$ZodCheck<T[]> {
  return z.superRefine((items: T[], context) => {
    const seen = new Set<string>()
    items.forEach((item, index) => {
      const key = identity(item)
      if (key === undefined) return
      if (seen.has(key)) context.addIssue({ code: 'custom', path: [index], message })
      seen.add(key)
    })
  })
}

export const definitionSchema = z.strictObject({
  name: text,
  default: optional(z.boolean(), 'Without a default, the first definition applies.'),
  description: z.optional(z.string()),
  template: optional(text, 'A folder in the plugin that `create` copies.'),
  docker_compose_repo: optional(text, 'A git repository that `create` clones.'),
  docker_compose_branch: z.optional(text),
  init_artifacts: optional(
    z.array(artifact).check(distinct(({ path }) => posix.join(path, '.').replace(/\/$/, ''), 'repeats a path')),
    'Files that must exist before the site starts. Left out: file secrets and required env files.',
  ),
  init_volumes: optional(z.array(volume), 'Volumes that prove a first start. Left out: all mounted named volumes.'),
  data_folders: optional(z.array(innerPath), 'Folders in the checkout that hold data. `clean` deletes them.'),
  images: optional(
    z.array(image).check(distinct(({ service }) => service, 'repeats a service')),
    'Images that are built here. Left out: services with `build`.',
  ),
  docker_compose_init: optional(commands, 'Run when an artifact or an init volume is missing.'),
  docker_compose_build: optional(commands, 'Left out: build the services that need it.'),
  docker_compose_up: optional(commands, 'Left out: docker compose up -d'),
  one_shots: optional(z.array(text), 'Services that are meant to exit 0, though nothing waits for them.'),
})

const definitions = z.array(definitionSchema).check(
  z.minLength(1),
  distinct(({ name }) => name, 'repeats a name'),
  distinct((definition) => (definition.default ? 'default' : undefined), 'is a second default'),
)

export const PLUGIN_NAME = /^[a-z0-9][a-z0-9-]*$/

/** plugin.yaml */
export const pluginFileSchema = z.strictObject({
  name: z.string().check(z.regex(PLUGIN_NAME, { error: 'may hold only lower-case letters, digits and "-"' })),
  description: z.optional(z.string()),
  create_definitions: definitions,
})

/** sitectl.yaml */
export const siteFileSchema = z
  .strictObject({
    plugin: optional(text, "A plugin's name, or ./folder for one in this checkout."),
    definition: optional(text, 'Which of the definitions applies.'),
    create_definitions: z.optional(definitions),
  })
  .check(
    z.refine(({ plugin, create_definitions }) => !plugin !== !create_definitions, {
      error: 'needs either "plugin" or "create_definitions", and not both',
    }),
  )

export type CreateDefinition = z.infer<typeof definitionSchema>
export type InitArtifact = z.infer<typeof artifact>
export type ImageDefinition = z.infer<typeof image>
export type BuildPolicy = NonNullable<ImageDefinition['build_policy']>
export type PluginFile = z.infer<typeof pluginFileSchema>
export type SiteFile = z.infer<typeof siteFileSchema>
