import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { unlessMissing } from '../../lib/files.js'
import { recordFile, recordsFolder } from '../../state/files.js'
import { folderIdOf } from '../../state/folder-id.js'

/**
 * Whether this checkout may have another name, or other ports, than Compose would give it. It only searches the records' text, since
 * every pass-through asks, and nearly always hears no.
 */
export function mayKeepName(dir: string): boolean {
  const id = folderIdOf(dir)?.replace(/^\d+/, '')
  const own = textOf(recordFile({ dir }))
  if (/"(keptName|own)":/.test(own)) return true
  if (id === undefined || own.includes(id)) return false
  return namesIn(recordsFolder()).some((name) => textOf(join(recordsFolder(), name)).includes(id))
}

function textOf(file: string): string {
  return existsSync(file) ? (unlessMissing(file, (path) => readFileSync(path, 'utf8')) ?? '') : ''
}

function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.json')) : []
}
