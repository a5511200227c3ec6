import type { CacheEntry } from '../../cache/entry.js'
import { composeCommand } from '../../docker/cli.js'
import { replicasByService } from '../../docker/containers.js'
import { unique } from '../../lib/lists.js'
import { abridge, commandText } from '../../lib/text.js'
import { describeServices, isHookRunner } from '../../site/health/health.js'
import type { Observation } from '../observe/observe.js'
import { numberSteps, type Step, type StepDraft } from '../steps/step.js'
import { buildNeeds } from './build-needs.js'
import { initCauses, MODEL_PENDING, mayBuildUnseen, unreadyServices } from './conditions.js'
import { changesSince, configurationSubject, containerSubject, unprovable } from './receipt.js'
import { repairsFor } from './repairs.js'

export interface PlanOptions {
  force?: boolean
  /** For the up step only. */
  noBuild?: boolean
  /** Stop after init. */
  setupOnly?: boolean
}

export interface Plan {
  cache: 'hit' | 'miss' | 'bypassed'
  steps: Step[]
}

export interface PlanInput {
  observation: Observation
  entry: CacheEntry | undefined
  options: PlanOptions
  /** Steps that this run has finished. None of their kinds is planned again. */
  done?: Step[]
}

const FORCED = '--force was given'

export function makePlan(input: PlanInput): Plan {
  const { observation, options, done = [] } = input
  const isNew = ({ kind, causes }: StepDraft): boolean => causes.length > 0 && !done.some((step) => step.kind === kind)
  const first = [initStep(observation), ...(options.setupOnly ? [] : [buildStep(observation, options)])].filter(isNew)
  const last = options.setupOnly ? [] : [upStep(input, [...done, ...first])].filter(isNew)
  const steps = numberSteps([...first, ...last], done)
  const bypassed = options.force || alwaysBuilds(observation)
  return { cache: bypassed ? 'bypassed' : steps.length + done.length === 0 ? 'hit' : 'miss', steps }
}

function alwaysBuilds({ definition: { images = [] } }: Observation): boolean {
  return images.some(({ build_policy }) => build_policy === 'Always')
}

function initStep(observation: Observation): StepDraft {
  const { artifacts, definition } = observation
  const commands = definition.docker_compose_init ?? []
  const faulty = artifacts.filter(({ fault }) => fault)
  const notes = faulty.flatMap(({ path, value_from, copy_from }) => {
    if (copy_from) return [`copy ${copy_from} to ${path}`]
    if (value_from) return [value_from === 'HostUID' ? `write this user's id to ${path}` : `generate ${path}`]
    return commands.length === 0 ? [`nothing in the definition makes ${path}`] : []
  })
  return { kind: 'init', causes: initCauses(observation), commands, targets: faulty.map(({ path }) => path), notes }
}

function buildStep(observation: Observation, { force }: PlanOptions): StepDraft {
  const { builds, record, definition } = observation
  const declared = definition.docker_compose_build
  if (mayBuildUnseen(observation)) {
    return { kind: 'build', causes: [`if an image needs it: ${MODEL_PENDING}`], commands: declared }
  }
  const needs = buildNeeds(builds, record.images)
  const buildable = builds.filter(({ policy }) => policy !== 'Never')
  const targets = (force ? buildable : needs).map(({ service }) => service)
  const forced = force && (buildable.length > 0 || (Boolean(declared?.length) && builds.length === 0))
  const causes = [...needs.map(({ cause }) => cause), ...(forced ? [FORCED] : [])]
  return { kind: 'build', causes, commands: declared ?? [composeCommand(['build'], targets)], targets }
}

function upStep({ observation, entry, options }: PlanInput, earlier: Pick<StepDraft, 'kind' | 'targets'>[]): StepDraft {
  const { definition, builds } = observation
  const repairs = repairsFor(observation)
  const unready = unreadyServices(observation)
  const changes = changesSince(entry, observation)
  const present = [...describeServices(unready, abridge), ...repairs.causes, ...unprovable(observation)]
  // A container's state is told once, and a first run needs no cause beyond the site not being up.
  const told = new Set(
    unready.flatMap(({ container }) => (container ? [`${containerSubject(container)} changed`] : [])),
  )
  const causes = [...present, ...(entry || present.length === 0 ? changes.filter((change) => !told.has(change)) : [])]
  if (options.force) causes.push(FORCED)
  if (causes.length === 0) causes.push(...earlier.slice(-1).map(({ kind }) => `it follows ${kind}`))
  if (causes.length === 0 && alwaysBuilds(observation)) {
    causes.push('an image has the build policy Always')
  }

  // Compose would build a missing image by itself.
  const noBuild = options.noBuild || builds.some(({ policy, id }) => policy === 'Never' && id === undefined)
  const up = definition.docker_compose_up ?? [
    composeCommand(['up', '-d', '--remove-orphans', ...(noBuild ? ['--no-build'] : [])]),
  ]
  const rebuilt = earlier.flatMap(({ kind, targets = [] }) => (kind === 'build' ? targets : []))
  const replaced = (service: string): boolean =>
    [...rebuilt, ...repairs.recreated].includes(service) || changes.includes(`${configurationSubject(service)} changed`)
  return {
    kind: 'up',
    causes: unique(causes),
    commands: [...repairs.commands, ...up],
    notes: hookNotes(observation, replaced),
  }
}

/** Compose runs a service's pre_start hooks when it starts the service, after clearing away earlier runners. */
function hookNotes({ model, docker: { containers } }: Observation, replaced: (service: string) => boolean): string[] {
  const replicas = replicasByService(containers)
  return Object.entries(model?.services ?? {}).flatMap(([name, { pre_start = [] }]) => {
    const running = replicas.get(name)?.some(({ state }) => state === 'running' || state === 'paused')
    if (pre_start.length === 0 || (running && !replaced(name))) return []
    const runners = containers.filter((container) => container.service === name && isHookRunner(container, model))
    return [
      ...runners.map((runner) => `purge the stale pre_start runner ${runner.name} of ${name}`),
      // Only the program: its arguments may hold interpolated secrets.
      ...pre_start.map(
        ({ command = [] }, index) => `run pre_start hook ${index} of ${name}: ${commandText(command.slice(0, 1))}`,
      ),
    ]
  })
}
