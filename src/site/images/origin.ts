import { type Model, replicaCount } from '../../compose/model.js'
import { listContainers } from '../../docker/containers.js'
import type { Engine } from '../../docker/engine.js'
import { type Image, lastArrival, runsImage } from '../../docker/images.js'
import type { ImageRecord } from '../../state/image-record.js'
import { type CheckoutRecord, readAllRecords } from '../../state/record.js'

/** Where an image came from, if not from a build of this checkout. */
export type ImageOrigin =
  | { kind: 'pulled'; at: number | undefined }
  /** `runsOwn`: the service's containers still run the image that this checkout built. */
  | { kind: 'other-checkout'; runsOwn: boolean }

export interface OriginRequest {
  engine: Engine
  record: CheckoutRecord
  model: Model
  service: string
  name: string
  image: Image
  prefersPull: boolean
  /** The definition has build commands of its own, which may leave no label. */
  hasOwnCommands: boolean
}

/** Judges an image whose id is not the recorded one. */
export async function originOf(request: OriginRequest): Promise<ImageOrigin | undefined> {
  const { engine, record, model, service, name, image, prefersPull, hasOwnCommands } = request
  const arrival = model.services[service]?.image === undefined ? undefined : await lastArrival(engine, name)
  const pulled: ImageOrigin = { kind: 'pulled', at: arrival?.at }
  if (arrival?.pulled) return pulled

  const isBuild = ({ id, pulled }: ImageRecord): boolean => id === image.id && !pulled
  const isRecordedElsewhere = readAllRecords().some(
    ({ dir, folderId, images }) =>
      (dir !== record.dir || folderId !== record.folderId) && Object.values(images).some(isBuild),
  )
  if (!isRecordedElsewhere) {
    // The daemon forgets its events, so an older pull shows only in that no build here explains the image.
    const isUnlabelled = image.project === undefined && !hasOwnCommands
    if (arrival && (arrival.inRegistry || isUnlabelled)) return pulled
    if (image.project === undefined || image.project === model.name) return undefined
    if (arrival && prefersPull && (await listContainers(engine, image.project)).length === 0) return pulled
  }
  return { kind: 'other-checkout', runsOwn: await runsOwnImage(request) }
}

export function recordedImage({ id, manifests = [] }: ImageRecord): Image {
  return { id, manifests, builtByClassicBuilder: false }
}

async function runsOwnImage({ engine, record, model, service }: OriginRequest): Promise<boolean> {
  const known = record.images[service]
  if (!known?.id) return false
  const containers = await listContainers(engine, model.name)
  const replicas = containers.filter((each) => each.role === 'replica' && each.service === service)
  if (replicas.length === 0) return replicaCount(model.services[service] ?? {}) === 0
  return replicas.every((container) => runsImage(container, recordedImage(known)))
}
