import { type Container, isAlive } from '../../docker/containers.js'
import { unique } from '../../lib/lists.js'
import type { StopStep } from '../steps/step.js'

/** Each step stops all that no running container depends on, in every project at once. It needs no Compose file. */
export function stopSteps(containers: Container[]): StopStep[] {
  const steps: StopStep[] = []
  for (let left = containers; left.length > 0; ) {
    const needed = new Set(left.flatMap(({ project, dependsOn }) => dependsOn.map((each) => `${project} ${each}`)))
    const free = left.filter(({ project, service }) => !needed.has(`${project} ${service}`))
    // Containers from two versions of a file can depend on each other.
    const wave = new Set(free.length > 0 ? free : left)
    left = left.filter((each) => !wave.has(each))
    const running = [...wave].filter(isAlive)
    const sites = unique(running.flatMap(({ project }) => project ?? []))
    if (running.length > 0) steps.push({ kind: 'stop', causes: [{ kind: 'stopping', sites }], containers: running })
  }
  return steps
}
