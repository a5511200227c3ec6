import { imageName, type Model, replicaCount } from '../../compose/model.js'
import type { Image } from '../../docker/images.js'
import type { BuiltImage } from './builds.js'

/** The images that are absent, may not be pulled, and that no service brings in another way. */
export function unpullableImages(
  model: Model,
  settings: NodeJS.ProcessEnv,
  live: { builds: BuiltImage[]; images: Map<string, Image> },
): { service: string; image: string }[] {
  const services = Object.entries(model.services).map(([service, config]) => {
    const policy = live.builds.find((each) => each.service === service)?.policy
    const isBuilt = policy ? policy !== 'Never' : config.build !== undefined
    const image = imageName(model, service, settings)
    return { service, image, isNeeded: replicaCount(config) > 0, canGet: isBuilt || config.pull_policy !== 'never' }
  })
  const plainName = (image: string): string => image.replace(/:latest$/, '')
  // In a selection, a service that is left out may be the one that builds it.
  const built = live.builds.filter(({ policy }) => policy !== 'Never')
  const coming = new Set([...services.filter(({ canGet }) => canGet), ...built].map(({ image }) => plainName(image)))
  return services
    .filter(({ image, isNeeded }) => isNeeded && !live.images.has(image) && !coming.has(plainName(image)))
    .map(({ service, image }) => ({ service, image }))
}
