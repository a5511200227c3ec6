import { Flags } from '@oclif/core'
import { BaseCommand } from '../../cli/base-command.js'
import { contextNameArg } from '../../cli/flags.js'
import { editContext } from '../../state/context-edit.js'
import { updateConfig, withContext } from '../../state/context-store.js'
import { contextNamed } from '../../state/contexts.js'

const files = { multiple: true, multipleNonGreedy: true, helpValue: 'FILE' } as const

export default class SetContext extends BaseCommand {
  static override summary = 'Save a context, or change some of its keys.'
  static override description = 'Keys that are not given stay as they are. An empty value clears a key.'
  static override examples = [
    'sitectl config set-context shop --project-dir ~/shop --compose-project-name shop',
    'sitectl config set-context live --ssh-hostname shop.example.com --project-dir /srv/shop',
  ]
  static override args = { name: contextNameArg }
  static override flags = {
    'project-dir': Flags.string({
      description: "The site's folder. For a new local context the default is this one.",
      helpValue: 'DIR',
    }),
    plugin: Flags.string({ description: 'The plugin for a checkout that has no sitectl.yaml.', helpValue: 'NAME' }),
    type: Flags.option({
      description: 'A new context is remote if it has an ssh host.',
      options: ['local', 'remote'] as const,
    })(),
    'compose-project-name': Flags.string({ description: "The Compose project's name.", helpValue: 'NAME' }),
    'compose-file': Flags.string({
      ...files,
      char: 'f',
      description: "A Compose file, relative to the site's folder.",
    }),
    'env-file': Flags.string({ ...files, description: "An env file, relative to the site's folder." }),
    'ssh-hostname': Flags.string({
      description: 'The remote host, or a Host of your ssh configuration.',
      helpValue: 'HOST',
    }),
    'ssh-user': Flags.string({ description: 'The account on it.', helpValue: 'USER' }),
    'ssh-port': Flags.integer({ description: 'Its ssh port.', helpValue: 'PORT', min: 1, max: 65535 }),
    'ssh-key': Flags.string({ description: 'The path of a private key.', helpValue: 'FILE' }),
    default: Flags.boolean({ description: 'Also make it the current context.' }),
  }

  protected async execute(): Promise<object> {
    const { args, flags } = await this.parse(SetContext)
    const saved = await updateConfig((config) => {
      const existing = config.contexts.find(({ name }) => name === args.name)
      return withContext(config, editContext(args.name, existing, flags), flags.default)
    })
    this.invocation.show([`Saved the context ${args.name}.`])
    return { context: contextNamed(saved, args.name) }
  }
}
