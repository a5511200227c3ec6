import { SitectlError } from '../lib/errors.js'
import { candidateOf, readInstalled } from '../plugins/installed.js'
import { installPlugin } from '../plugins/manage.js'
import { storedSource } from '../plugins/package-source.js'
import { packageOf } from '../plugins/plugin.js'

export interface PluginUpdate {
  /** The package's name. */
  name: string
  /** The version, range or tag that it follows. A plugin from a tarball or a folder has none. */
  tag?: string
  from?: string
  to?: string
  error?: SitectlError
}

/** Installs each plugin again from where it came. A failure leaves that one as it was, and the others go on. */
export async function updatePlugins(
  signal: AbortSignal,
  { alsoLocal }: { alsoLocal: boolean },
): Promise<PluginUpdate[]> {
  const updates: PluginUpdate[] = []
  for (const entry of readInstalled().filter(({ root }) => !root)) {
    const source = storedSource(entry)
    const before = { name: entry.name, tag: entry.tag, from: packageOf(candidateOf(entry).path).version }
    try {
      const plugin = alsoLocal || source.kind !== 'tarball' ? await installPlugin(source, signal) : candidateOf(entry)
      updates.push({ ...before, to: packageOf(plugin.path).version })
    } catch (error) {
      if (!(error instanceof SitectlError)) throw error
      updates.push({ ...before, to: before.from, error })
    }
  }
  return updates
}
