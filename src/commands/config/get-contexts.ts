import { BaseCommand } from '../../cli/base-command.js'
import { readConfig } from '../../state/contexts.js'
import { tableLines } from '../../ui/table.js'

export default class GetContexts extends BaseCommand {
  static override summary = 'List the saved contexts.'

  protected async execute(): Promise<object> {
    await this.parse(GetContexts)
    const { contexts, 'current-context': current } = await readConfig()
    const rows = contexts.map(({ name, type, plugin = '', 'project-dir': dir, 'ssh-hostname': host }) => [
      name === current ? '*' : '',
      name,
      type,
      plugin,
      type === 'remote' ? `${host}:${dir}` : dir,
    ])
    this.invocation.show(tableLines(['CURRENT', 'NAME', 'TYPE', 'PLUGIN', 'FOLDER'], rows))
    return { 'current-context': current ?? null, contexts }
  }
}
