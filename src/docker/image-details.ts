import { LABEL } from './containers.js'
import type { Engine } from './engine.js'
import { imagePath, queryImages } from './images.js'
import type { Labels } from './resources.js'

/** An image with all its names. */
export interface ImageDetails {
  id: string
  tags: string[]
  /** With the layers that it shares with others. */
  bytes: number
  createdAt: number
  /** What Compose built it for. A copy of a site has the same image under a name of its own. */
  project: string | undefined
  service: string | undefined
}

interface Inspection {
  Id: string
  RepoTags: string[] | null
  Size: number
  Created: string
  Config?: { Labels?: Labels } | null
}

/** `reference` is a name or an id. */
export async function describeImage(engine: Engine, reference: string): Promise<ImageDetails | undefined> {
  const image = await engine.find<Inspection>(`${imagePath(reference)}/json`)
  return (
    image && {
      id: image.Id,
      tags: (image.RepoTags ?? []).filter((tag) => !tag.startsWith('<none>')),
      bytes: image.Size,
      createdAt: Date.parse(image.Created),
      project: image.Config?.Labels?.[`${LABEL}project`],
      service: image.Config?.Labels?.[`${LABEL}service`],
    }
  )
}

/** The ids of the images that Compose has built for a project. */
export async function imagesBuiltFor(engine: Engine, project: string): Promise<string[]> {
  const images = await queryImages<{ Id: string }>(engine, { label: [`${LABEL}project=${project}`] })
  return images.map(({ Id }) => Id)
}

/** Given a name, the image itself goes only with its last one. */
export function removeImage(engine: Engine, reference: string): Promise<void> {
  return engine.remove(imagePath(reference))
}
