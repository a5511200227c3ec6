import { type ClientRequest, type IncomingMessage, request } from 'node:http'
import { homedir } from 'node:os'
import { text } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { interruptedError, SitectlError } from '../lib/errors.js'
import { isWithin, realPathIfReachable } from '../lib/files.js'
import type { Target } from './cli.js'
import { type Engine, withEngine } from './engine.js'
import { createHolder, type HolderMount, removeTemporaryHolders, sweepHolders, temporaryLabels } from './holders.js'
import { openTunnel } from './tunnel.js'

// Data is copied as tar streams through Docker's archive API, so the daemon does the reading and writing.
// That needs no image, and works whoever owns the files.

/** A volume's name, or the absolute path of a folder on the daemon's machine. */
export type DataSource = { volume: string } | { folder: string }

/** The one folder at the top of an archive. It carries the owner and mode of the volume or folder itself. */
export const ARCHIVE_ROOT = 'data'
const CLEAN_UP_MS = 10_000

/** A volume or folder that a holder mounts. Each has its own holder, so no archive can reach another's data. */
export interface MountedData {
  source: DataSource
  target: Target
  /** The holder's archive endpoint. */
  endpoint: string
}

/** Reads only the start of the volume. One that does not exist is empty, and is not created. */
export async function isVolumeEmpty(engine: Engine, target: Target, volume: string): Promise<boolean> {
  if (!(await findVolume(engine, volume))) return true
  return withMounts(target, async (mount) => isEmpty(await mount({ volume }, 'read')))
}

/** Deletes all that is in an existing folder, whoever owns it. The folder stays, and links are not followed. */
export function emptyFolder(target: Target, folder: string): Promise<void> {
  return withMounts(target, async (mount) => emptyData(await mount({ folder }, 'empty')))
}

/** To `replace`, a missing folder is created. */
export type MountData = (source: DataSource, purpose: 'read' | 'empty' | 'replace') => Promise<MountedData>

/** Lets `work` mount volumes and folders, and removes their holders afterwards. Those of killed runs go first. */
export function withMounts<T>(target: Target, work: (mount: MountData) => Promise<T>): Promise<T> {
  // This connection outlasts an interrupt, so that it can still remove the holders.
  const giveUp = new AbortController()
  const giveUpSoon = (): void => void setTimeout(() => giveUp.abort(), CLEAN_UP_MS).unref()
  return withEngine({ dir: target.dir, env: target.env, signal: giveUp.signal }, async (engine) => {
    const holders: string[] = []
    target.signal?.addEventListener('abort', giveUpSoon)
    try {
      const { apiVersion } = await engine.request('GET', '/_ping')
      await sweepHolders(engine)
      return await work(async (source, purpose) => {
        if (target.signal?.aborted) throw interruptedError()
        const folder = await folderOf(engine, source)
        if (folder && purpose !== 'read') refuseToEmptyOwnFolder(target, folder)
        const mounts = [holderMount(source, purpose === 'replace')]
        const id = await createHolder(engine, { mounts, labels: temporaryLabels() })
        holders.push(id)
        return { source, target, endpoint: `/v${apiVersion}/containers/${id}/archive` }
      })
    } catch (error) {
      throw target.signal?.aborted ? interruptedError() : error
    } finally {
      await removeTemporaryHolders(engine, holders)
      target.signal?.removeEventListener('abort', giveUpSoon)
    }
  })
}

/** The data as a tar stream. Docker can end it early without a word, so the reader must check for tar's end mark. */
export async function* readArchive(data: MountedData): AsyncGenerator<Buffer> {
  const call = openCall(data, 'GET', `path=/${ARCHIVE_ROOT}`)
  try {
    call.outgoing.end()
    const incoming = await call.response
    if (incoming.statusCode !== 200) throw refusal('read', data.source, await reasonIn(incoming))
    yield* incoming
  } catch (error) {
    throw await call.explain(error)
  } finally {
    call.close()
  }
}

/** Unpacks a tar stream over the data. It merges, so call `emptyData` first. */
export async function writeArchive(data: MountedData, tar: AsyncIterable<Uint8Array>): Promise<void> {
  const reason = await put(data, tar)
  if (reason !== undefined) throw refusal('write', data.source, reason)
}

/**
 * The API has no request to delete files. But when an archive puts a file where a folder is, the daemon deletes that
 * folder first. Here the folder is a mount point: its content goes, and then the daemon reports that it is busy.
 * So a volume keeps its labels, its options and the containers that mount it.
 */
export async function emptyData(data: MountedData): Promise<void> {
  const { default: tarStream } = await import('tar-stream')
  const tar = tarStream.pack()
  tar.entry({ name: ARCHIVE_ROOT }, '')
  tar.finalize()
  const reason = await put(data, tar as AsyncIterable<Uint8Array>)
  if (!(await isEmpty(data))) throw refusal('empty', data.source, reason ?? 'Files are left in it.')
}

export function describeSource(source: DataSource): string {
  return 'volume' in source ? `the volume ${source.volume}` : `the folder ${source.folder}`
}

/** The daemon deletes as root, so a wrong path or link would cost too much. */
function refuseToEmptyOwnFolder({ dir }: Target, folder: string): void {
  const real = (path: string): string => realPathIfReachable(path) ?? path
  const held = [dir, homedir()].find((path) => isWithin(real(folder), real(path)))
  if (held === undefined) return
  throw new SitectlError(`${folder} is not a data folder: emptying it would empty ${held}.`, { code: 'NotDataFolder' })
}

/** The host's folder that holds the data, unless Docker keeps it. A volume's options can name one. */
async function folderOf(engine: Engine, source: DataSource): Promise<string | undefined> {
  if ('folder' in source) return source.folder
  const volume = await findVolume(engine, source.volume)
  // Docker would create a missing volume, without Compose's labels.
  if (!volume) throw new SitectlError(`The volume ${source.volume} does not exist.`, { code: 'VolumeMissing' })
  return /\br?bind\b/.test(volume.Options?.o ?? '') ? volume.Options?.device : undefined
}

function findVolume(engine: Engine, name: string): Promise<{ Options: Record<string, string> | null } | undefined> {
  return engine.find(`/volumes/${encodeURIComponent(name)}`)
}

function holderMount(source: DataSource, create: boolean): HolderMount {
  const target = `/${ARCHIVE_ROOT}`
  return 'folder' in source
    ? { type: 'bind', source: source.folder, target, create }
    : { type: 'volume', source: source.volume, target }
}

async function isEmpty(data: MountedData): Promise<boolean> {
  const { TarCheck } = await import('../lib/tar.js')
  const tar = new TarCheck(() => refusal('read', data.source, 'The copy ended early.'))
  for await (const chunk of readArchive(data)) {
    await tar.write(chunk)
    if (tar.entries > 1) return false
  }
  await tar.end()
  return tar.entries <= 1
}

/** Resolves to the daemon's reason if it refuses. */
async function put(data: MountedData, tar: AsyncIterable<Uint8Array>): Promise<string | undefined> {
  const call = openCall(data, 'PUT', 'path=/')
  // A daemon that refuses does so without reading the rest, so its answer counts for more than a failed write.
  const sent = pipeline(tar, call.outgoing).catch((error: unknown) => error)
  try {
    const incoming = await call.response
    if (incoming.statusCode !== 200) return await reasonIn(incoming)
    const error = await sent
    if (error) throw error
    return undefined
  } catch (error) {
    call.close()
    const cause = await sent
    throw await call.explain(cause instanceof SitectlError ? cause : error)
  } finally {
    call.close()
  }
}

interface Call {
  outgoing: ClientRequest
  response: Promise<IncomingMessage>
  close(): void
  explain(error: unknown): Promise<SitectlError>
}

/** A request on a connection of its own, since a stream holds it for a long time. */
function openCall({ target, endpoint }: MountedData, method: 'GET' | 'PUT', query: string): Call {
  const { socket, failure } = openTunnel(target)
  const outgoing = request({
    createConnection: () => socket,
    host: 'docker',
    method,
    path: `${endpoint}?${query}`,
    // Told that the connection will close, the daemon would hang up on an upload before its refusal is read.
    headers: { Connection: 'keep-alive', ...(method === 'PUT' && { 'Content-Type': 'application/x-tar' }) },
    signal: target.signal,
  })
  const close = (): void => {
    outgoing.destroy()
    socket.destroy()
  }
  return {
    outgoing,
    response: new Promise((resolve, reject) => outgoing.on('response', resolve).on('error', reject)),
    close,
    async explain(error) {
      close()
      if (target.signal?.aborted) return interruptedError()
      return error instanceof SitectlError ? error : failure
    },
  }
}

async function reasonIn(incoming: IncomingMessage): Promise<string> {
  const body = (await text(incoming)).trim()
  const reason = body.startsWith('{') ? (JSON.parse(body) as { message?: string }).message : body
  return reason || `status ${incoming.statusCode}`
}

function refusal(verb: string, source: DataSource, reason: string): SitectlError {
  const failed = `Docker cannot ${verb} ${describeSource(source)}`
  if (!/no space left|quota exceeded/i.test(reason)) {
    return new SitectlError(`${failed}.`, { code: 'DockerRefused', details: [reason] })
  }
  return new SitectlError(`${failed}: the disk is full.`, {
    code: 'DiskFull',
    details: [reason],
    advice: ['Free some space, then run the command again. To see what Docker uses: docker system df'],
  })
}
