import { Args, Flags } from '@oclif/core'
import { BaseCommand } from '../../cli/base-command.js'
import { provideHostModule } from '../../cli/host-module.js'
import { inspectPlugin, type PluginFacts } from '../../cli/inspect-plugin.js'

export default class Inspect extends BaseCommand {
  static override summary = "Show a plugin's version, folder, definitions, commands and dependencies."
  static override examples = ['sitectl plugins inspect drupal-example']
  static override strict = false
  static override args = {
    plugin: Args.string({
      default: '.',
      ignoreStdin: true,
      description: "Its name, its package's name or its folder.",
    }),
  }
  static override flags = { verbose: Flags.boolean({ char: 'v', description: 'Also show where each dependency is.' }) }

  protected async execute(): Promise<object> {
    const { argv, flags } = await this.parse(Inspect)
    provideHostModule(this.config.root)
    const plugins = await Promise.all(argv.map((what) => inspectPlugin(String(what))))
    this.invocation.show(plugins.flatMap((plugin) => factLines(plugin, flags.verbose)))
    return plugins
  }
}

function factLines(facts: PluginFacts, verbose: boolean): string[] {
  const dependencies = Object.entries(facts.deps).map(
    ([name, { version = '(missing)', path }]) => `${name} ${version}${verbose && path ? ` in ${path}` : ''}`,
  )
  const rows = {
    Package: [[facts.name, facts.version].filter(Boolean).join(' ')],
    Source: [facts.source],
    Location: [facts.root],
    Definitions: facts.definitions,
    Commands: facts.commandIDs.map((id) => `sitectl ${id.replaceAll(':', ' ')}`),
    Dependencies: dependencies,
  }
  const lines = Object.entries(rows).flatMap(([title, values]) =>
    values.map((value, index) => `  ${(index === 0 ? title : '').padEnd(14)}${value}`),
  )
  return [facts.plugin, ...lines]
}
