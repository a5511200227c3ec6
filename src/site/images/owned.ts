import type { Container } from '../../docker/containers.js'
import type { Engine } from '../../docker/engine.js'
import { describeImage, type ImageDetails, imagesBuiltFor } from '../../docker/image-details.js'
import { isSameImageName } from '../../docker/images.js'
import { unique, uniqueBy } from '../../lib/lists.js'
import type { FormerImage } from '../../state/image-record.js'
import { type CheckoutRecord, claimsOf } from '../../state/record.js'

/** An image that was built for a site. Copies of a site share an image, each under its own names. */
export interface OwnedImage extends ImageDetails {
  ownTags: string[]
}

export interface ImageOwner {
  record: CheckoutRecord
  projects: string[]
  containers: Container[]
  /** The names that today's model gives its built images. */
  names?: string[]
}

/** What the record lists, and what Compose has built for the site's projects. Pulled images are not among them. */
export async function builtImagesOf(engine: Engine, owner: ImageOwner): Promise<OwnedImage[]> {
  const { record, projects, containers, names = [] } = owner
  const current = Object.values(record.images)
  const recorded = [...current.filter(({ id, pulled }) => id && !pulled), ...(record.formerImages ?? [])]
  const labelled = await Promise.all(projects.map((project) => imagesBuiltFor(engine, project)))
  const pulled = current.flatMap(({ id, pulled }) => (pulled ? [id] : []))
  const ids = unique([...recorded.map(({ id }) => id), ...labelled.flat()]).filter((id) => !pulled.includes(id))
  // The first release recorded no names. Any container inherits Compose's labels from its image, so the role matters.
  const running = containers.flatMap(({ role, service, image }) =>
    role === 'replica' && record.images[service] ? [image] : [],
  )
  const known = [
    ...imageNamesOf(record),
    ...(record.formerImages ?? []).flatMap(({ name }) => name ?? []),
    ...running,
    ...names,
  ]
  return (await describeAll(engine, ids)).flatMap((image) => {
    const own = [...known, ...(image.service ? defaultNames(projects, image.service) : [])]
    const ownTags = image.tags.filter((tag) => own.some((name) => isSameImageName(name, tag)))
    return ownTags.length > 0 || image.tags.length === 0 ? [{ ...image, ownTags }] : []
  })
}

/** The builds that the record lists as replaced, and that are still there. */
export async function formerImagesOf(engine: Engine, { formerImages = [] }: CheckoutRecord): Promise<OwnedImage[]> {
  const images = await describeAll(engine, unique(formerImages.map(({ id }) => id)))
  return images.flatMap((image) => {
    const hadName = (tag: string): boolean =>
      formerImages.some(({ id, name }: FormerImage) => id === image.id && name && isSameImageName(name, tag))
    const ownTags = image.tags.filter(hadName)
    return ownTags.length > 0 || image.tags.length === 0 ? [{ ...image, ownTags }] : []
  })
}

/** The names under which a checkout has its images today. */
export function imageNamesOf(record: CheckoutRecord): string[] {
  const projects = claimsOf(record).map(({ name }) => name)
  return Object.entries(record.images).flatMap(([service, { name }]) => name ?? defaultNames(projects, service))
}

function defaultNames(projects: string[], service: string): string[] {
  return projects.flatMap((project) => [`${project}-${service}`, `${project}_${service}`])
}

async function describeAll(engine: Engine, ids: string[]): Promise<ImageDetails[]> {
  const found = await Promise.all(ids.map((id) => describeImage(engine, id)))
  return uniqueBy(
    found.filter((image) => image !== undefined),
    ({ id }) => id,
  )
}
