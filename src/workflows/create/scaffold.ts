import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { usageError } from '../../lib/errors.js'
import { packageRoot } from '../../lib/package-root.js'
import { PLUGIN_NAME } from '../../plugins/schema.js'
import { entriesOf, notEmptyError } from './new-folder.js'

const PLACEHOLDER = /plugin-name/g

/** Writes a new plugin into an empty folder, and returns that folder. */
export function scaffoldPlugin(name: string, path: string, takenNames: string[]): string {
  if (!PLUGIN_NAME.test(name))
    throw usageError(`"${name}" cannot name a plugin.`, 'Use lower-case letters, digits and "-".')
  if (takenNames.includes(name)) throw usageError(`"${name}" is the name of a sitectl command.`, 'Choose another name.')
  const dir = resolve(path)
  if (entriesOf(dir).length > 0) throw notEmptyError(dir)
  const source = join(packageRoot(), 'scaffold')
  for (const file of readdirSync(source, { recursive: true, encoding: 'utf8' })) {
    const stats = statSync(join(source, file))
    if (!stats.isFile()) continue
    const target = join(dir, file.replace(PLACEHOLDER, name))
    mkdirSync(dirname(target), { recursive: true })
    writeFileSync(target, readFileSync(join(source, file), 'utf8').replace(PLACEHOLDER, name), {
      mode: stats.mode | 0o600,
    })
  }
  return dir
}
