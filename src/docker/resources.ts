import { hasErrorCode } from '../errors.js'
import { type Container, LABEL } from './containers.js'
import type { Engine } from './engine.js'

export interface Volume {
  name: string
  /** The Compose project that created it, and its key there. */
  project: string | undefined
  key: string | undefined
}

export interface Image {
  id: string
  /** With the containerd image store, the digest of each platform's content. */
  manifests: string[]
  user: string
  hasHealthcheck: boolean
  builtByClassicBuilder: boolean
}

type Labels = Record<string, string> | null

interface ImageInspection {
  Id: string
  Manifests?: { ID: string }[] | null
  Config?: { User?: string; Labels?: Labels; Healthcheck?: { Test?: string[] } } | null
}

export async function listVolumes(engine: Engine): Promise<Volume[]> {
  const { Volumes } = await engine.get<{ Volumes: { Name: string; Labels: Labels }[] | null }>('/volumes')
  return (Volumes ?? [])
    .map(({ Name, Labels }) => ({ name: Name, project: Labels?.[`${LABEL}project`], key: Labels?.[`${LABEL}volume`] }))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
}

export function removeVolume(engine: Engine, name: string): Promise<void> {
  return engine.remove(`/volumes/${encodeURIComponent(name)}`)
}

/** Network ids by name. */
export async function listNetworks(engine: Engine): Promise<Map<string, string>> {
  const networks = await engine.get<{ Name: string; Id: string }[]>('/networks')
  return new Map(networks.map(({ Name, Id }) => [Name, Id]))
}

/** The local images among these names. The daemon resolves each name, as it does for Compose. */
export async function findImages(engine: Engine, names: string[]): Promise<Map<string, Image>> {
  const found = await Promise.all(names.map((name) => findImage(engine, name)))
  return new Map(names.flatMap((name, index) => (found[index] ? [[name, found[index]]] : [])))
}

/** BuildKit's attestations give even an unchanged build a new id, so Compose 5.5 goes by the content's digest. */
export function runsImage({ imageId, imageLabel = '' }: Container, image: Image): boolean {
  return imageId === image.id || image.manifests.includes(imageLabel)
}

async function findImage(engine: Engine, name: string): Promise<Image | undefined> {
  const path = `/images/${encodeURIComponent(name).replaceAll('%2F', '/')}/json?manifests=1`
  const image = await engine.find<ImageInspection>(path).catch((error: unknown) => {
    // No image has a malformed name. Compose says so, and names the service, when it gets there.
    if (hasErrorCode(error, 'DockerRefused') && /invalid reference|no such image/i.test(String(error))) return undefined
    throw error
  })
  if (!image) return undefined
  const probe = image.Config?.Healthcheck?.Test?.[0]
  return {
    id: image.Id,
    manifests: (image.Manifests ?? []).map(({ ID }) => ID),
    user: image.Config?.User ?? '',
    hasHealthcheck: probe !== undefined && probe !== 'NONE',
    builtByClassicBuilder: image.Config?.Labels?.[`${LABEL}image.builder`] === 'classic',
  }
}
