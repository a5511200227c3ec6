import { stripVTControlCharacters } from 'node:util'
import type { Config } from '@oclif/core'
import { messageOf, SitectlError } from '../lib/errors.js'
import { linesOf } from '../lib/text.js'
import type { Installer } from '../plugins/manage.js'
import { withLock } from '../state/lock.js'
import { provideHostModule } from './host-module.js'

/** sitectl's plugin commands take the place of @oclif/plugin-plugins' own, and call them. */
export function installerOf(config: Config): Installer {
  // It imports a plugin's commands to check them.
  provideHostModule(config.root)
  // Completion would be rebuilt without the other plugins' commands, which are not loaded here.
  Object.assign(config.plugins.get('@oclif/plugin-autocomplete') ?? {}, { hooks: {} })
  return (verb, args) =>
    withLock({ subject: 'plugins' }, async () => {
      const command = await config.plugins.get('@oclif/plugin-plugins')?.findCommand(`plugins:${verb}`, { must: true })
      try {
        await command?.run(args, config)
      } catch (error) {
        const said = stripVTControlCharacters(messageOf(error))
        throw new SitectlError(`Could not ${verb} the plugin.`, {
          code: 'PluginInstallFailed',
          details: linesOf(said),
          advice: [
            said.includes('plugin is invalid')
              ? 'Its package.json needs the entry "oclif": {}.'
              : 'Check the name or path, and that npm can reach its registry.',
          ],
        })
      }
    })
}
