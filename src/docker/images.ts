import { hasErrorCode } from '../lib/errors.js'
import { type Container, LABEL } from './containers.js'
import type { Engine } from './engine.js'
import type { Labels } from './resources.js'

export interface Image {
  id: string
  /** With the containerd image store, the digest of each platform's content. */
  manifests: string[]
  builtByClassicBuilder: boolean
}

export interface InspectedImage extends Image {
  user: string
  hasHealthcheck: boolean
}

interface Identity {
  Id: string
  Manifests?: { ID: string }[] | null
}

interface Summary extends Identity {
  RepoTags: string[] | null
  Labels: Labels
}

interface Inspection extends Identity {
  Config?: { User?: string; Labels?: Labels; Healthcheck?: { Test?: string[] } } | null
}

/** The local images among these names. One list finds the plainly named ones; the daemon resolves the others. */
export async function findImages(engine: Engine, names: string[]): Promise<Map<string, Image>> {
  const tagOf = (name: string): string => (/:[^/]+$/.test(name) ? name : `${name}:latest`)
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
export async function inspectImages(engine: Engine, names: string[]): Promise<Map<string, InspectedImage>> {
  const found = await Promise.all(names.map((name) => inspectImage(engine, name)))
  return new Map(names.flatMap((name, index) => (found[index] ? [[name, found[index]]] : [])))
}

/** BuildKit's attestations give even an unchanged build a new id, so Compose 5.5 goes by the content's digest. */
export function runsImage({ imageId, imageLabel = '' }: Container, image: Image): boolean {
  return imageId === image.id || image.manifests.includes(imageLabel)
}

async function listImages(engine: Engine, tags: string[]): Promise<Map<string, Image>> {
  if (tags.length === 0) return new Map()
  const filters = encodeURIComponent(JSON.stringify({ reference: tags }))
  // The containerd store refuses the whole list while an image comes or goes. Inspecting then tells which.
  const summaries = await engine
    .get<Summary[]>(`/images/json?manifests=1&filters=${filters}`)
    .catch((error: unknown) => {
      if (hasErrorCode(error, 'DockerRefused')) return []
      throw error
    })
  return new Map(summaries.flatMap((each) => (each.RepoTags ?? []).map((tag) => [tag, imageOf(each, each.Labels)])))
}

async function inspectImage(engine: Engine, name: string): Promise<InspectedImage | undefined> {
  const path = `/images/${encodeURIComponent(name).replaceAll('%2F', '/')}/json?manifests=1`
  const image = await engine.find<Inspection>(path).catch((error: unknown) => {
    // No image has a malformed name. Compose says so, and names the service, when it gets there.
    if (hasErrorCode(error, 'DockerRefused') && /invalid reference|no such image/i.test(String(error))) return undefined
    throw error
  })
  if (!image) return undefined
  const { User: user = '', Labels: labels = null, Healthcheck: healthcheck } = image.Config ?? {}
  return { ...imageOf(image, labels), user, hasHealthcheck: (healthcheck?.Test?.[0] ?? 'NONE') !== 'NONE' }
}

function imageOf({ Id, Manifests }: Identity, labels: Labels): Image {
  return {
    id: Id,
    manifests: (Manifests ?? []).map(({ ID }) => ID),
    builtByClassicBuilder: labels?.[`${LABEL}image.builder`] === 'classic',
  }
}
