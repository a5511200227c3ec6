import { Command } from '@oclif/core'
import { runCompose } from './compose.js'
import { contextFlag } from './flags.js'
import { route } from './route.js'

/** A command that the entry point normally runs before oclif loads. It stands here for help and `runCommand`. */
export abstract class RoutedCommand extends Command {
  static override strict = false
  static override baseFlags = { context: contextFlag }

  async run(): Promise<void> {
    this.parsed = true
    const words = this.id?.split(':') ?? []
    const chosen = route([...words, ...this.argv])
    if (chosen.kind === 'oclif') await this.config.runCommand('help', words)
    else await runCompose(chosen)
  }
}
