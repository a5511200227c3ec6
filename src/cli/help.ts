import { Help } from '@oclif/core'
import { commandText, printable } from '../lib/text.js'
import { executableCandidates } from '../plugins/candidates.js'
import type { SiteCommandDefinition } from '../plugins/command-schema.js'
import { likelyName } from '../plugins/plugin.js'
import { isOwnName } from './added-command.js'
import { chooseSite } from './choose-site.js'
import { takeOption } from './route.js'

const DAILY = ['up', 'status', 'url', 'open', 'logs', 'exec', 'stop', 'down', 'list', 'fork', 'snapshot', 'undo']
const NEW_SITE = ['init', 'create']

type Row = [name: string, summary: string]

/** oclif's help, with a first page in the order of use, and with the commands that oclif does not run. */
export class SitectlHelp extends Help {
  #siteCommands = new Map<string, SiteCommandDefinition>()

  override async showHelp(argv: string[]): Promise<void> {
    const { values, rest } = takeOption(argv, '--context')
    const [name] = rest.filter((word) => word !== '--help' && word !== 'help')
    if (name !== undefined && isOwnName(name)) return super.showHelp(rest)
    const { site } = await chooseSite(values.at(-1))
    this.#siteCommands = new Map(Object.entries(site?.definition.commands ?? {}))
    const command = this.#siteCommands.get(name ?? '')
    const executable = executableRows().find(([each]) => each === name && !this.config.findTopic(each))
    if (name && command) this.#showUsage(name, summaryOf(command), actionOf(command))
    else if (executable) this.#showUsage(...executable, `See its own help: sitectl ${name} --help`)
    else await super.showHelp(rest)
  }

  protected override async showRootHelp(): Promise<void> {
    const rows = new Map([
      ...executableRows().filter(([name]) => !isOwnName(name)),
      ...this.sortedTopics.map(({ name, description = '' }): Row => [name, this.render(description)]),
      ...this.sortedCommands.map((command): Row => [command.id, this.summary(command) ?? '']),
    ])
    const names = [...rows.keys()].filter((name) => this.opts.all || !name.includes(':')).sort()
    const rowsOf = (chosen: string[]): Row[] =>
      chosen.filter((name) => rows.has(name)).map((name) => [name.replaceAll(':', ' '), rows.get(name) ?? ''])
    const siteRows = [...this.#siteCommands].map(
      ([name, command]): Row => [
        name,
        isOwnName(name) ? "Hidden by sitectl's own command: rename it." : summaryOf(command),
      ],
    )
    const sections = Object.entries({
      'DAILY COMMANDS': rowsOf(DAILY),
      "THIS SITE'S COMMANDS": siteRows,
      'A NEW SITE': rowsOf(NEW_SITE),
      'MORE COMMANDS': rowsOf(names.filter((name) => isOwnName(name) && ![...DAILY, ...NEW_SITE].includes(name))),
      PLUGINS: rowsOf(names.filter((name) => !isOwnName(name))),
    }).filter(([, each]) => each.length > 0)
    const width = Math.max(...sections.flatMap(([, each]) => each.map(([name]) => name.length)))
    this.log(`${this.config.pjson.description}\n`)
    this.log(`${this.section('USAGE', '$ sitectl [--context NAME] COMMAND\n$ sitectl help COMMAND')}\n`)
    for (const [title, each] of sections) {
      const lines = each.map(([name, summary]) => [printable(name).padEnd(width), printable(summary).split('\n')[0]])
      this.log(`${this.section(title, this.renderList(lines, { indentation: 2, spacer: '\n' }))}\n`)
    }
  }

  #showUsage(name: string, summary: string, description: string): void {
    const usage = this.section('USAGE', `$ sitectl [--context NAME] ${name} [ARGUMENT...]`)
    this.log(`${printable(summary)}\n\n${usage}\n\n${this.section('DESCRIPTION', printable(description))}\n`)
  }
}

function executableRows(): Row[] {
  return executableCandidates().map((candidate) => [likelyName(candidate), `Run ${candidate.path}`])
}

function summaryOf(command: SiteCommandDefinition): string {
  return command.description ?? actionOf(command)
}

function actionOf({ service, exec, run = '' }: SiteCommandDefinition): string {
  return exec ? `Runs in the service ${service}: ${commandText(exec)}` : `Runs in the checkout: ${commandText(run)}`
}
