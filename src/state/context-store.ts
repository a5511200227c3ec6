import Conf from 'conf'
import { fileError } from '../lib/files.js'
import { stateFolders } from '../lib/user-folders.js'
import type { Context, SavedConfig } from './context-schema.js'
import { configFile, readConfig } from './contexts.js'
import { withLock } from './lock.js'

/** Reads, changes and writes under a lock, so that two commands at once lose nothing. */
export function updateConfig(change: (config: SavedConfig) => SavedConfig): Promise<SavedConfig> {
  return withLock({ subject: configFile() }, async () => {
    const changed = change(await readConfig())
    try {
      // The file has just been read and checked, so conf need not parse it again.
      new Conf({ cwd: stateFolders().config, configFileMode: 0o600, deserialize: () => ({}) }).store = changed
    } catch (error) {
      throw fileError('write', configFile(), error)
    }
    return changed
  })
}

export function withContext(config: SavedConfig, context: Context, makeCurrent = false): SavedConfig {
  const index = config.contexts.findIndex(({ name }) => name === context.name)
  const contexts = index === -1 ? [...config.contexts, context] : config.contexts.with(index, context)
  return { ...config, ...(makeCurrent && { 'current-context': context.name }), contexts }
}

export function withoutContext(config: SavedConfig, name: string): SavedConfig {
  const current = config['current-context']
  const contexts = config.contexts.filter((context) => context.name !== name)
  return { ...config, 'current-context': current === name ? undefined : current, contexts }
}
