import { BaseCommand } from '../../cli/base-command.js'
import { SitectlError } from '../../lib/errors.js'
import { readConfig } from '../../state/contexts.js'

export default class CurrentContext extends BaseCommand {
  static override summary = 'Show the context that is used outside any checkout.'

  protected async execute(): Promise<object> {
    await this.parse(CurrentContext)
    const name = (await readConfig())['current-context']
    if (!name) {
      throw new SitectlError('There is no current context.', {
        code: 'ContextNotFound',
        advice: ['Choose one: sitectl config use-context NAME'],
      })
    }
    this.invocation.show([name])
    return { 'current-context': name }
  }
}
