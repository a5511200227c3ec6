import { BaseCommand } from '../../cli/base-command.js'
import { contextNameArg } from '../../cli/flags.js'
import { updateConfig, withoutContext } from '../../state/context-store.js'
import { contextNamed } from '../../state/contexts.js'

export default class DeleteContext extends BaseCommand {
  static override summary = "Forget a context. The site's files, containers and data stay."
  static override args = { name: contextNameArg }

  protected async execute(): Promise<object> {
    const { name } = (await this.parse(DeleteContext)).args
    await updateConfig((config) => withoutContext(config, contextNamed(config, name).name))
    this.invocation.show([`Deleted the context ${name}.`])
    return { deleted: name }
  }
}
