import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { SitectlError, usageError } from '../lib/errors.js'
import { freeName } from '../lib/free-name.js'

const NAME = /^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$/

/** A name is also a folder's name, and is pasted into commands. */
export function isSnapshotName(name: string): boolean {
  return NAME.test(name)
}

export function checkName(name: string): void {
  if (isSnapshotName(name)) return
  throw usageError(
    `${JSON.stringify(name)} cannot be a snapshot's name.`,
    'Use up to 100 of A-Z, a-z, 0-9, ".", "_" and "-", and start with a letter or a digit.',
  )
}

/** Throws unless a new snapshot can have this name. */
export function checkNewName(library: string, name: string): void {
  checkName(name)
  if (!existsSync(join(library, name))) return
  throw new SitectlError(`There is already a snapshot named ${name}.`, {
    code: 'SnapshotExists',
    advice: [`Choose another name (for an import, with --name), or delete it: sitectl snapshot delete ${name}`],
  })
}

/** A free name such as `clean-20270102-135500`, in local time. */
export function newName(library: string, prefix: string, now = new Date()): string {
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString()
  const base = `${prefix}-${local.slice(0, 19).replace(/[-:]/g, '').replace('T', '-')}`
  return freeName(base, (name) => existsSync(join(library, name)))
}
