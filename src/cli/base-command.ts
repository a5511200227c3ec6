import { Command } from '@oclif/core'
import { Invocation } from './invocation.js'

/** A command of sitectl's own: it takes `--json`, and fails as all the others do. */
export abstract class BaseCommand extends Command {
  static override enableJsonFlag = true

  protected readonly invocation: Invocation = new Invocation(this.jsonEnabled())

  /** Returns the `--json` document. */
  protected abstract execute(): Promise<object | undefined> | Promise<void>

  async run(): Promise<void> {
    await this.invocation.run(async () => (await this.execute()) ?? undefined)
    // A command that failed before it could parse its flags is no cause for oclif's warning.
    this.parsed = true
  }
}
