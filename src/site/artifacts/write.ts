import { randomBytes } from 'node:crypto'
import { chmodSync, lstatSync, mkdirSync, readFileSync, rmdirSync, rmSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import writeFileAtomic from 'write-file-atomic'
import { loadModel } from '../../compose/load.js'
import { type Model, mountSources } from '../../compose/model.js'
import { SitectlError } from '../../lib/errors.js'
import { fileError, isWithin, realPathIfPresent, statIfPresent, unlessMissing } from '../../lib/files.js'
import { digest } from '../../lib/fingerprint.js'
import type { Checkout } from '../../state/checkout.js'
import { type Artifact, hostUid, isEmptyFolder } from './artifacts.js'

const SECRET_BYTES = 20

/** Throws for what init could never mend, before it has changed anything. */
export function checkWritable(dir: string, faulty: Artifact[]): void {
  for (const { path, file, fault, copy_from } of faulty) {
    if (fault === 'is not a folder' || (fault === 'is a folder' && !isEmptyFolder(file))) {
      throw new SitectlError(`The artifact ${path} ${fault}, and sitectl will not delete what stands in its place.`, {
        code: 'ArtifactObstructed',
        advice: [`Move ${file} away, then try again.`],
      })
    }
    if (copy_from && !statIfPresent(resolve(dir, copy_from))?.isFile()) {
      throw new SitectlError(`${path} is to be copied from ${copy_from}, but there is no such file in ${dir}.`, {
        code: 'ArtifactSourceMissing',
        advice: [`Restore ${copy_from}, or correct copy_from in the definition.`],
      })
    }
  }
}

/** Makes parent folders as the host user, and removes the empty folders that Docker leaves in a file's place. */
export function makeRoom(dir: string, faulty: Artifact[]): void {
  for (const { file, fault } of faulty.filter((each) => isWithin(dir, each.file))) {
    change(file, () => (fault === 'is a folder' ? rmdirSync(file) : mkdirSync(dirname(file), { recursive: true })))
  }
}

/** Writes the `copy_from` and `HostUID` artifacts. Returns the fingerprint of each copy. */
export function writePlainArtifacts(dir: string, faulty: Artifact[]): Record<string, string> {
  const copies: Record<string, string> = {}
  for (const { path, file, copy_from, value_from } of faulty) {
    if (value_from === 'HostUID') write(file, `${hostUid()}\n`, 0o644)
    if (!copy_from) continue
    const source = resolve(dir, copy_from)
    const content = unlessMissing(source, (each) => readFileSync(each)) ?? ''
    // A copy is there to be edited, and is as private as its source.
    write(file, content, (Number(statIfPresent(source)?.mode) & 0o777) | 0o600)
    copies[path] = digest(content)
  }
  return copies
}

/**
 * No other user of the host may read a secret, yet a container with another UID should. So the folder guards it,
 * unless that folder has other uses.
 */
export async function writeSecrets(checkout: Checkout, model: Model | undefined, secrets: Artifact[]): Promise<void> {
  if (secrets.length === 0) return
  // The raw model has the services of every profile, and an init service is often in one.
  const { model: raw } = await loadModel(checkout, { raw: true })
  const services = [model, raw].flatMap((each) => Object.values(each?.services ?? {}))
  const mounted = services.flatMap((service) => mountSources(service, 'bind'))
  const inUse = new Set([
    checkout.dir,
    ...mounted.filter((path) => isWithin(checkout.dir, path)).map(realPathIfPresent),
  ])
  for (const { file } of secrets) {
    const guardedByFolder = !inUse.has(realPathIfPresent(dirname(file)))
    if (guardedByFolder) change(dirname(file), () => chmodSync(dirname(file), 0o700))
    write(file, randomBytes(SECRET_BYTES).toString('hex'), guardedByFolder ? 0o644 : 0o600)
  }
}

function write(file: string, content: string | Buffer, mode: number): void {
  change(file, () => {
    // Writing through a symlink could leave the checkout.
    if (lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(file)
    // Given no owner, the library would keep the old file's.
    const chown = { uid: Number(process.getuid?.()), gid: Number(process.getgid?.()) }
    writeFileAtomic.sync(file, content, { mode, chown })
  })
}

function change(path: string, operation: () => unknown): void {
  try {
    operation()
  } catch (error) {
    throw fileError('write', path, error)
  }
}
