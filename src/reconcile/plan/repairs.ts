import { hostMounts, type Model } from '../../compose/model.js'
import { composeCommand } from '../../compose/project.js'
import type { Container } from '../../docker/containers.js'
import { isWithin } from '../../lib/files.js'
import { unique } from '../../lib/lists.js'
import type { Command } from '../../lib/text.js'
import type { Origin } from '../../site/identity/folders.js'
import type { Cause, RepairReason } from '../causes.js'
import { holdsOldInlineContent } from '../observe/inline-content.js'
import type { Observation } from '../observe/observe.js'

/** What `up` would get wrong or leave undone by itself, and the commands that go before it. */
export interface Repairs {
  causes: Cause[]
  commands: Command[]
  recreated: string[]
}

export function repairsFor(observation: Observation): Repairs {
  const {
    identity,
    wanted: { model },
    live,
  } = observation
  if (!model) return { causes: [], commands: [], recreated: [] }
  const replicas = live.containers.filter(({ role, service }) => role === 'replica' && service in model.services)
  const servicesWhere = (test: (container: Container) => boolean): string[] =>
    unique(replicas.filter(test).map(({ service }) => service))
  const startedFrom =
    (...origins: (Origin | undefined)[]) =>
    ({ workingDir = '' }: Container): boolean =>
      origins.includes(live.origins[workingDir])

  const reasons: [string[], RepairReason][] = [
    [servicesWhere(mountsReplacedArtifact(observation, model)), 'replaced-artifact'],
    [servicesWhere((container) => holdsOldInlineContent(observation, container)), 'inline-content'],
    [servicesWhere(startedFrom('moved', 'gone')), 'moved'],
    [servicesWhere(startedFrom('foreign')), 'other-checkout'],
    [servicesWhere((container) => isCutOff(container, model, live.networks)), 'lost-network'],
  ]
  const recreated = unique(reasons.flatMap(([services]) => services))
  const run = (words: string[], services: string[]): Command[] =>
    services.length > 0 ? [composeCommand(identity.project, words, services)] : []
  return {
    causes: reasons
      .filter(([services]) => services.length > 0)
      .map(([services, reason]) => ({ kind: 'repair', reason, services })),
    commands: [
      // `up` fails on a paused container, and leaves a crash-looping one to sit out its back-off.
      ...run(
        ['unpause'],
        servicesWhere(({ state }) => state === 'paused'),
      ),
      ...run(
        ['stop'],
        servicesWhere(({ state }) => state === 'restarting'),
      ),
      ...run(['up', '--no-start', '--force-recreate'], recreated),
    ],
    recreated,
  }
}

/** A container keeps the file that it was started with, even after another has taken its name. */
function mountsReplacedArtifact(
  { live: { artifacts }, stored: { record } }: Observation,
  model: Model,
): (container: Container) => boolean {
  const { beforeInit } = record
  const older = new Set(beforeInit?.containers)
  const pending = artifacts.filter(({ fault }) => fault)
  const replaced = artifacts.filter(({ path, stamp }) => (beforeInit?.artifacts[path] ?? stamp) !== stamp)
  return ({ id, service }) => {
    const files = [...pending, ...(older.has(id) ? replaced : [])].map(({ file }) => file)
    if (files.length === 0) return false
    const mounts = hostMounts(model, model.services[service] ?? {})
    return mounts.some(({ path }) => files.some((file) => isWithin(path, file) || isWithin(file, path)))
  }
}

/** Compose does not notice a stopped container whose network was made anew, nor (2.29) a disconnected one. */
function isCutOff({ service, networks }: Container, model: Model, current: Map<string, string>): boolean {
  return Object.keys(model.services[service]?.networks ?? {}).some((key) => {
    const name = model.networks?.[key]?.name ?? key
    // A network that neither side has is a new one, which `up` sees to.
    return networks[name] !== '' && networks[name] !== current.get(name)
  })
}
