import { RestoreCommand, restoreFlags } from '../cli/restore-command.js'

export default class Undo extends RestoreCommand {
  static override summary = 'Bring back the data as it was before the last clean, reset, restore or other risky step.'
  static override description = 'Restores the newest automatic snapshot. A second undo takes the first back.'
  static override flags = restoreFlags

  protected async execute(): Promise<object> {
    return this.restore(undefined, (await this.parse(Undo)).flags)
  }
}
