import * as z from 'zod/mini'
import { artifactsSchema } from './artifact-schema.js'
import { siteCommandsSchema } from './command-schema.js'
import { command, countUpTo, distinct, innerPath, optional, text, variableName, word } from './schema-parts.js'

const commands = z.array(command)

const volume = z.strictObject({ name: text.check(z.describe("The volume's key in the Compose file.")) })

const image = z.strictObject({
  service: text,
  image: optional(text, "The image's name. The Compose model wins."),
  build_policy: optional(word(['IfNotPresent', 'OnChange', 'Always', 'Never']), 'The default is IfNotPresent.'),
  inputs: optional(z.array(text), 'Globs, relative to the build context, that narrow what OnChange watches.'),
})

const option = z.strictObject({
  key: variableName.check(z.describe('The variable in the env file that gets the answer.')),
  description: optional(z.string(), 'The question that `create` asks.'),
  default: optional(
    z.union([z.string(), z.number(), z.boolean()], { error: 'must be text' }),
    'Without one, an answer is required.',
  ),
})

export const definitionSchema = z.strictObject({
  name: text,
  default: optional(z.boolean(), 'Without a default, the first definition applies.'),
  description: z.optional(z.string()),
  template: optional(text, 'A folder in the plugin that `create` copies.'),
  docker_compose_repo: optional(text, 'A git repository that `create` clones.'),
  docker_compose_branch: z.optional(text),
  options: optional(
    z.array(option).check(distinct(({ key }) => key, 'repeats a key')),
    'Settings that `create` asks for, or takes from --set.',
  ),
  init_artifacts: optional(
    artifactsSchema,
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
  may_exit: optional(z.array(text), 'Services that are fine whether they run or have exited 0.'),
  first_start: optional(commands, 'Run once, after the first healthy start on new data.'),
  command_timeout: optional(countUpTo(86_400), 'Seconds after which an init or first_start command is stopped.'),
  ready_message: optional(z.string(), 'Shown when the site has started.'),
  commands: optional(siteCommandsSchema, 'Each becomes `sitectl NAME`.'),
  fixed_ports: optional(z.boolean(), 'Fail on a port that is taken, instead of moving it.'),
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
    compose_files: optional(
      z.array(innerPath).check(z.minLength(1)),
      'The Compose files, if Compose does not find them.',
    ),
    init_artifacts: optional(artifactsSchema, "Added to the definition's. One with the same path replaces its own."),
    first_start: optional(commands, "Run after the definition's."),
    commands: optional(siteCommandsSchema, "Added to the definition's. One with the same name replaces its own."),
    create_definitions: z.optional(definitions),
  })
  .check(
    z.refine(({ plugin, create_definitions }) => !plugin !== !create_definitions, {
      error: 'needs either "plugin" or "create_definitions", and not both',
    }),
  )

export type CreateDefinition = z.infer<typeof definitionSchema>
export type ImageDefinition = z.infer<typeof image>
export type BuildPolicy = NonNullable<ImageDefinition['build_policy']>
export type PluginFile = z.infer<typeof pluginFileSchema>
export type SiteFile = z.infer<typeof siteFileSchema>
