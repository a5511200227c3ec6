import type { Container } from '../../docker/containers.js'
import { isSameImageName } from '../../docker/images.js'
import { groupBy, unique } from '../../lib/lists.js'
import { imageNamesOf, type OwnedImage } from '../../site/images/owned.js'
import type { CheckoutRecord } from '../../state/record.js'
import type { RemoveImageStep } from '../steps/step.js'
import type { Spared } from './spared.js'

/** What is still there once a removal has run. */
export interface Staying {
  records: CheckoutRecord[]
  containers: Container[]
}

export type DueImage = OwnedImage & { of: 'image' | 'old-image' }

/** Takes away only the sites' own names, and never by force, so an image stays for whoever else has it. */
export function chooseImages(images: DueImage[], staying: Staying): { steps: RemoveImageStep[]; kept: Spared[] } {
  const judged = [...groupBy(images, ({ id }) => id).values()]
    .flatMap((same) =>
      same.slice(0, 1).map((image) => ({ ...image, ownTags: unique(same.flatMap((each) => each.ownTags)) })),
    )
    // The classic builder's images have parents, which can go only after them.
    .sort((a, b) => b.createdAt - a.createdAt)
    .flatMap((image) =>
      (image.tags.length > 0 ? image.ownTags : [image.id]).map((target) => ({
        image,
        target,
        reason: reasonToKeep(image, target, staying),
      })),
    )
  return {
    steps: judged
      .filter(({ reason }) => !reason)
      .map(({ image: { of, bytes }, target }) => ({
        kind: 'remove-image',
        causes: [{ kind: 'removal', of }],
        image: target,
        bytes,
      })),
    kept: judged.flatMap(({ image, target, reason }) =>
      reason && image.of === 'image' ? [{ kind: 'image', target, reason }] : [],
    ),
  }
}

function reasonToKeep(
  image: OwnedImage,
  target: string,
  { records, containers }: Staying,
): Spared['reason'] | undefined {
  const outlivesUs = image.tags.length > image.ownTags.length
  const isTarget = (name: string): boolean => target !== image.id && isSameImageName(name, target)
  const site = records.find(
    (record) =>
      imageNamesOf(record).some(isTarget) ||
      (!outlivesUs && Object.values(record.images).some(({ id }) => id === image.id)),
  )
  if (site) return { kind: 'other-site', dir: site.dir }
  const user = containers.find((each) => isTarget(each.image) || (!outlivesUs && each.imageId === image.id))
  return user && { kind: 'other-container', container: user.name }
}
