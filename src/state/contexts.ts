import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { SitectlError } from '../lib/errors.js'
import { unlessMissing } from '../lib/files.js'
import { stateFolders } from '../lib/user-folders.js'
import type { Context, SavedConfig } from './context-schema.js'

export function configFile(): string {
  return join(stateFolders().config, 'config.json')
}

/** Every command reads the contexts, so this goes without conf, which takes longer to load than Node to start. */
export async function readConfig(): Promise<SavedConfig> {
  const file = configFile()
  const bytes = unlessMissing(file, (path) => readFileSync(path))
  if (!bytes) return { version: 1, contexts: [] }
  const { configSchema } = await import('./context-schema.js')
  let stored: unknown
  try {
    stored = JSON.parse(new TextDecoder().decode(bytes))
  } catch {
    throw damaged(file, 'it is not valid JSON')
  }
  const result = configSchema.safeParse(stored)
  if (result.success) return result.data
  const place = result.error.issues[0]?.path.join('.')
  throw damaged(file, place === 'version' ? 'its version is unknown to this sitectl' : `${place || 'it'} is not valid`)
}

export function contextNamed({ contexts }: SavedConfig, name: string): Context {
  const context = contexts.find((each) => each.name === name)
  if (context) return context
  const known = contexts.map((each) => each.name).join(', ')
  throw new SitectlError(`There is no context named "${name}".`, {
    code: 'ContextNotFound',
    advice: [known ? `Saved contexts: ${known}` : 'Save one with: sitectl config set-context NAME --project-dir DIR'],
  })
}

function damaged(file: string, reason: string): SitectlError {
  return new SitectlError(`Cannot read the contexts in ${file}: ${reason}.`, {
    code: 'ConfigInvalid',
    advice: ['Correct the file, or move it away to start without contexts.'],
  })
}
