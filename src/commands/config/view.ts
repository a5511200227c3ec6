import { stringify } from 'yaml'
import { BaseCommand } from '../../cli/base-command.js'
import { configFile, readConfig } from '../../state/contexts.js'

export default class View extends BaseCommand {
  static override summary = 'Show all saved contexts in full.'

  protected async execute(): Promise<object> {
    await this.parse(View)
    const config = await readConfig()
    this.invocation.show([`# ${configFile()}`, stringify(config).trimEnd()])
    return config
  }
}
