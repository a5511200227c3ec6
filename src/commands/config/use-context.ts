import { BaseCommand } from '../../cli/base-command.js'
import { contextNameArg } from '../../cli/flags.js'
import { updateConfig, withContext } from '../../state/context-store.js'
import { contextNamed } from '../../state/contexts.js'

export default class UseContext extends BaseCommand {
  static override summary = 'Choose the context that is used outside any checkout.'
  static override args = { name: contextNameArg }

  protected async execute(): Promise<object> {
    const { name } = (await this.parse(UseContext)).args
    await updateConfig((config) => withContext(config, contextNamed(config, name), true))
    this.invocation.show([`The current context is ${name}.`])
    return { 'current-context': name }
  }
}
