import { join } from 'node:path'
import { trackedFiles } from '../../lib/git.js'
import { LOCK_FILE, readLock, releaseText } from '../../plugins/lock-file.js'
import type { Plugin } from '../../plugins/plugin.js'
import { lockApplies, readSiteFile } from '../../site/site.js'
import type { Checkout } from '../../state/checkout.js'
import { upgrade } from '../upgrade/upgrade.js'

/** The plugin may have been corrected since the first try, so a repeated `create` upgrades what that one left. */
export async function takePluginChanges(
  checkout: Checkout,
  plugin: Plugin,
  note: (message: string) => void,
): Promise<void> {
  const { dir } = checkout
  const [lock, declared] = [readLock(dir), readSiteFile(dir)]
  if (!lock || declared?.plugin !== plugin.name || !lockApplies(lock, plugin.name, declared)) return
  // A committed lock is somebody's choice of release.
  if ((await trackedFiles([join(dir, LOCK_FILE)])).length > 0) return
  // Only a changed definition is worth a second clone.
  const isCloned = lock.source || !lock.definition.template
  if (isCloned && plugin.definitions.some((each) => JSON.stringify(each) === JSON.stringify(lock.definition))) return
  const options = { definition: undefined, source: {}, everyEdit: false, addMissing: false, dryRun: false }
  const { files } = await upgrade(checkout, options, {
    note,
    confirm: async ({ to }) => note(`Taking the changes in ${releaseText(to.plugin)}`),
  })
  for (const { action, path } of files)
    if (action === 'keep') note(`${path} stays as it is here, though the template has changed it.`)
}
