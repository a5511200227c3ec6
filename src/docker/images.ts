import { hasErrorCode } from '../lib/errors.js'
import { unique } from '../lib/lists.js'
import { awaitedLater } from '../lib/promises.js'
import { linesOf } from '../lib/text.js'
import { LABEL } from './containers.js'
import type { Engine } from './engine.js'
import type { Labels } from './resources.js'

export interface Image {
  id: string
  /** With the containerd image store, the digest of each platform's content. */
  manifests: string[]
  builtByClassicBuilder: boolean
  /** The Compose project that built it, on whichever machine. */
  project?: string
}

export interface InspectedImage extends Image {
  user: string
  hasHealthcheck: boolean
  /** The paths at which it asks for a volume. */
  volumes: string[]
  hasOnbuild: boolean
}

export type ImageInspector = (names: string[]) => Promise<Map<string, InspectedImage>>

interface Identity {
  Id: string
  Manifests?: { ID: string }[] | null
}

export interface Arrival {
  /** Whether the daemon's recent events show that it was pulled. */
  pulled: boolean
  /** A registry is known to have it. The containerd store gives a digest to every image, so there it never is. */
  inRegistry: boolean
  at: number | undefined
}

interface Summary extends Identity {
  RepoTags: string[] | null
  Labels: Labels
}

interface Inspection extends Identity {
  Config?: {
    User?: string
    Volumes?: object | null
    Labels?: Labels
    Healthcheck?: { Test?: string[] }
    OnBuild?: string[] | null
  } | null
  RepoDigests?: string[] | null
  Metadata?: { LastTagTime?: string }
}

/** The local images among these names. One list finds the plainly named ones; the daemon resolves the others. */
export async function findImages(engine: Engine, names: string[]): Promise<Map<string, Image>> {
  const listed = await listImages(engine, names.filter((name) => /^\w[\w./:-]*$/.test(name)).map(tagOf))
  const inspected = await inspectImages(
    engine,
    names.filter((name) => !listed.has(tagOf(name))),
  )
  return new Map(
    names.flatMap((name) => {
      const image = listed.get(tagOf(name)) ?? inspected.get(name)
      return image ? [[name, image]] : []
    }),
  )
}

/** Like `findImages`, with each image's settings, at the cost of a request for each. */
export function inspectImages(engine: Engine, names: string[]): Promise<Map<string, InspectedImage>> {
  return beginInspecting(engine)(names)
}

/** Starts inspecting the `likely` images. The function that it returns asks the daemon only for the others. */
export function beginInspecting(engine: Engine, likely: string[] = []): ImageInspector {
  const asked = new Map(unique(likely).map((name) => [name, awaitedLater(inspectImage(engine, name))]))
  return async (names) => {
    for (const name of names) if (!asked.has(name)) asked.set(name, inspectImage(engine, name))
    const found = await Promise.all(names.map((name) => asked.get(name)))
    return new Map(names.flatMap((name, index) => (found[index] ? [[name, found[index]]] : [])))
  }
}

/** BuildKit's attestations give even an unchanged build a new id, so Compose 5.5 goes by the content's digest. */
export function runsImage(
  { imageId, imageLabel = '' }: { imageId: string; imageLabel?: string },
  image: Image,
): boolean {
  return imageId === image.id || image.manifests.includes(imageLabel)
}

/** How and when this name got its image. `undefined` for one that cannot have been pulled. */
export async function lastArrival(engine: Engine, name: string): Promise<Arrival | undefined> {
  const [{ clockOffset }, image] = await Promise.all([engine.info(), readImage(engine, name)])
  // A list that is filtered by tag leaves these out.
  if (!image?.RepoDigests?.length) return undefined
  const inRegistry = !image.RepoDigests.some((each) => each.endsWith(`@${image.Id}`))
  // With an end in the past, the daemon answers at once.
  const until = (Date.now() - clockOffset) / 1000
  const filters = encodeURIComponent(JSON.stringify({ type: ['image'], event: ['pull'] }))
  const { status, body } = await engine.request('GET', `/events?since=1&until=${until.toFixed(3)}&filters=${filters}`)
  const events = linesOf(status === 200 ? body.toString() : '')
    .filter(Boolean)
    .map((line) => JSON.parse(line) as { Actor?: { ID?: string }; timeNano: number })
  const pull = events.findLast(({ Actor }) => isSameImageName(Actor?.ID ?? '', name))
  const pulledAt = Math.ceil((pull?.timeNano ?? 0) / 1e6)
  // The classic store does not count a pull as tagging.
  const taggedAt = Date.parse(image.Metadata?.LastTagTime ?? '') || 0
  const at = Math.max(pulledAt, taggedAt)
  return { pulled: pull !== undefined && pulledAt >= taggedAt, inRegistry, at: at > 0 ? at + clockOffset : undefined }
}

/** Gives an image one more name. */
export async function tagImage(engine: Engine, id: string, name: string): Promise<void> {
  const [, repo = '', tag = ''] = /^(.*):([^:]*)$/.exec(tagOf(name)) ?? []
  await engine.post(`/images/${id}/tag?${new URLSearchParams({ repo, tag })}`)
}

export function isSameImageName(one: string, other: string): boolean {
  const short = (name: string): string => tagOf(name).replace(/^(docker\.io\/)?(library\/)?/, '')
  return short(one) === short(other)
}

/** `reference` is a name or an id. */
export function imagePath(reference: string): string {
  return `/images/${encodeURIComponent(reference).replaceAll('%2F', '/')}`
}

/** The containerd store refuses the whole list while an image comes or goes. The result is then empty. */
export function queryImages<T>(engine: Engine, filters: object, query = ''): Promise<T[]> {
  const path = `/images/json?${query}filters=${encodeURIComponent(JSON.stringify(filters))}`
  return engine.get<T[]>(path).catch((error: unknown) => {
    if (hasErrorCode(error, 'DockerRefused')) return []
    throw error
  })
}

function tagOf(name: string): string {
  return /:[^/]+$/.test(name) ? name : `${name}:latest`
}

async function listImages(engine: Engine, tags: string[]): Promise<Map<string, Image>> {
  if (tags.length === 0) return new Map()
  // Inspecting tells of any that the list lacks.
  const summaries = await queryImages<Summary>(engine, { reference: tags }, 'manifests=1&')
  return new Map(summaries.flatMap((each) => (each.RepoTags ?? []).map((tag) => [tag, imageOf(each, each.Labels)])))
}

async function inspectImage(engine: Engine, name: string): Promise<InspectedImage | undefined> {
  const image = await readImage(engine, name)
  if (!image) return undefined
  const { User: user = '', Labels: labels = null, Healthcheck: healthcheck, OnBuild: onbuild } = image.Config ?? {}
  return {
    ...imageOf(image, labels),
    user,
    volumes: Object.keys(image.Config?.Volumes ?? {}),
    hasHealthcheck: (healthcheck?.Test?.[0] ?? 'NONE') !== 'NONE',
    hasOnbuild: Boolean(onbuild?.length),
  }
}

function readImage(engine: Engine, name: string): Promise<Inspection | undefined> {
  const path = `${imagePath(name)}/json?manifests=1`
  return engine.find<Inspection>(path).catch((error: unknown) => {
    // No image has a malformed name. Compose says so, and names the service, when it gets there.
    if (hasErrorCode(error, 'DockerRefused') && /invalid reference|no such image/i.test(String(error))) return undefined
    throw error
  })
}

function imageOf({ Id, Manifests }: Identity, labels: Labels): Image {
  return {
    id: Id,
    manifests: (Manifests ?? []).map(({ ID }) => ID),
    builtByClassicBuilder: labels?.[`${LABEL}image.builder`] === 'classic',
    project: labels?.[`${LABEL}project`],
  }
}
