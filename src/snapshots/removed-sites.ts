import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import * as z from 'zod/mini'
import { unlessMissing } from '../lib/files.js'
import { writeJson } from '../lib/json-file.js'
import { readJson } from '../lib/read-json.js'
import { librariesFolder } from '../site/data/library.js'
import { changeData } from '../state/folders.js'
import { isSnapshotName } from './names.js'

// A removed site has no record. A note in its library says whose the snapshots were, and since when they are left.

const NOTE = '.removed.json'
const noteSchema = z.object({ site: z.string(), dir: z.string(), removedAt: z.iso.datetime() })

export type LeftLibrary = z.infer<typeof noteSchema> & { library: string }

/** `home` is where the checkout will look for its snapshots once it has no record. */
export function leaveLibrary(library: string, home: string, site: { site: string; dir: string }): void {
  const names = unlessMissing(library, (folder) => readdirSync(folder)) ?? []
  changeData(() => {
    if (!names.some(isSnapshotName)) return rmSync(library, { recursive: true, force: true })
    writeJson(join(library, NOTE), { ...site, removedAt: new Date().toISOString() }, true)
    if (!existsSync(home)) renameSync(library, home)
  })
}

/** A checkout that was started again after its removal uses its library again, and the note is then out of date. */
export function leftLibraries(): LeftLibrary[] {
  const root = librariesFolder()
  return (unlessMissing(root, (folder) => readdirSync(folder)) ?? []).flatMap((name) => {
    const library = join(root, name)
    const { data: note } = noteSchema.safeParse(readJson(join(library, NOTE)))
    return note ? [{ ...note, library }] : []
  })
}

export function removeIfEmpty(library: string): void {
  const names = unlessMissing(library, (folder) => readdirSync(folder)) ?? []
  if (names.every((name) => name === NOTE)) changeData(() => rmSync(library, { recursive: true, force: true }))
}
