import { imageName, type Model, sharedServices } from '../../compose/model.js'
import type { Container, ContainerMount } from '../../docker/containers.js'
import { runsImage } from '../../docker/images.js'
import { isAnonymous } from '../../docker/resources.js'
import { isDependencyFolder } from '../../site/data/stores.js'
import { isWantedReplica } from '../../site/health/health.js'
import type { Observation } from '../observe/observe.js'
import type { Step } from '../steps/step.js'
import { placeholdersFor, reattachSteps } from './preparation.js'

/**
 * Docker fills an anonymous volume from the image only once, so after a build node_modules would stay as it was.
 * `building` are the services whose build is yet to run.
 */
export function renewSteps(observation: Observation, building: string[]): Step[] {
  const {
    identity,
    wanted: { model },
    live,
    stored,
    survey,
  } = observation
  const replaced = survey ? reattachSteps(observation, survey, model).flatMap(({ containers }) => containers) : []
  const outdated = live.containers
    .filter((each) => !replaced.includes(each))
    .flatMap((container) => {
      const { service } = container
      if (!model || !isWantedReplica(container, model)) return []
      const image = live.images.get(imageName(model, service, identity.project.settings))
      const isOutdated = ({ source }: ContainerMount): boolean =>
        building.includes(service) ||
        (image !== undefined && !runsImage({ ...container, ...stored.record.lastStart?.filledBy[source] }, image))
      const mounts = dependencyMounts(container, live.containers, model).filter(isOutdated)
      return mounts.length > 0 ? [{ container, mounts }] : []
    })
  if (outdated.length === 0) return []
  const containers = outdated.map(({ container }) => container)
  const data = (survey?.stores ?? []).filter(
    ({ kind, source }) => kind === 'anonymous' && containers.some(({ volumes }) => volumes.includes(source)),
  )
  return [
    {
      kind: 'renew',
      causes: outdated.map(({ container: { service }, mounts }) => ({
        kind: 'old-dependencies',
        service,
        paths: mounts.map(({ target }) => target),
      })),
      containers,
      volumes: outdated.flatMap(({ mounts }) => mounts.map(({ source }) => source)),
      placeholders: placeholdersFor(observation, data),
    },
  ]
}

/** Its own anonymous volumes over dependency folders, and not those that it has through volumes_from. */
export function dependencyMounts(container: Container, all: Container[], model: Model): ContainerMount[] {
  const lenders = sharedServices(model.services[container.service] ?? {}).filter(({ key }) => key === 'volumes_from')
  const isBorrowed = (volume: string): boolean =>
    all.some((each) => each.volumes.includes(volume) && lenders.some(({ service }) => service === each.service))
  return container.mounts.filter(
    ({ type, source, target }) =>
      type === 'volume' && isAnonymous(source) && isDependencyFolder(target) && !isBorrowed(source),
  )
}
