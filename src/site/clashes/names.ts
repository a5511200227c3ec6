import { type Model, nameSeparator, replicaCount } from '../../compose/model.js'
import type { Container } from '../../docker/containers.js'

export interface NameClash {
  service: string
  name: string
  /** The project of the container that has the name. */
  project: string | undefined
}

/** The services whose container's name one of `others` has. A stopped container keeps its name. */
export function findNameClashes(model: Model, settings: NodeJS.ProcessEnv, others: Container[]): NameClash[] {
  const holders = new Map(others.map((container) => [container.name, container]))
  return Object.entries(model.services).flatMap(([service, config]) => {
    const name = config.container_name ?? [model.name, service, 1].join(nameSeparator(settings))
    const holder = replicaCount(config) > 0 ? holders.get(name) : undefined
    return holder ? [{ service, name, project: holder.project }] : []
  })
}
