import { abridge, type Command, commandText } from '../lib/text.js'
import type { DoneStep, Step, UpStep } from '../reconcile/steps/step.js'
import { artifactNotes } from './artifacts.js'
import { allCauses, someCauses } from './causes.js'
import { moveNotes } from './moves.js'
import { type Line, paint } from './output.js'

/** A step as `--json` shows it. */
export interface StepDocument extends StepDetails {
  id: number
  kind: Step['kind']
  /** Every cause, joined by "; ". */
  cause: string
  /** The ids of the steps that it waits for. */
  after: number[]
  milliseconds?: number
}

interface StepDetails {
  commands: Command[]
  /** What it acts on: artifacts, services, containers, a volume or a file. */
  targets: string[]
  /** What else will happen. */
  notes: string[]
  snapshot?: string
}

/** Each step waits for the run of steps before its own kind's. */
export function stepDocuments(steps: DoneStep[]): StepDocument[] {
  let [before, run]: [number[], number[]] = [[], []]
  return steps.map((step, index) => {
    if (step.kind !== steps[index - 1]?.kind) [before, run] = [run, []]
    run.push(index + 1)
    const { kind, causes, milliseconds } = step
    return { id: index + 1, kind, cause: allCauses(causes), after: before, ...detailsOf(step), milliseconds }
  })
}

export function isRemoval({ kind }: Step): boolean {
  return kind.startsWith('remove-') || kind === 'forget'
}

export function stepTitle(step: Step): string {
  return isRemoval(step) ? `${step.kind} ${detailsOf(step).targets[0]}` : step.kind
}

export function stepHeading(step: Step, id: number): Line[] {
  return [
    [paint('cyan', `${id}. `), paint('bold', stepTitle(step)), `: ${someCauses(step.causes)}`],
    ...detailsOf(step).notes.map((note) => paint('dim', `   ${note}`)),
  ]
}

export function commandLine(command: string): Line {
  return paint('dim', `   $ ${command.trimEnd().replaceAll('\n', '\n     ')}`)
}

/** A plan that has not run. */
export function planLines(steps: Step[]): Line[] {
  return steps.flatMap((step, index) => [
    ...stepHeading(step, index + 1),
    ...detailsOf(step).commands.map((command) => commandLine(commandText(command))),
  ])
}

function detailsOf(step: Step): StepDetails {
  const commands = 'commands' in step ? step.commands.list : []
  const details = (targets: string[], notes: string[] = []): StepDetails => ({ commands, targets, notes })
  const names = (containers: { name?: string }[]): string[] => containers.map(({ name = '' }) => name)
  switch (step.kind) {
    case 'settle':
      return details(
        step.moves.map(({ from }) => from),
        step.moves.flatMap(moveNotes),
      )
    case 'stop':
      return details(names(step.containers), [`stop ${abridge(names(step.containers))}`])
    case 'orphans':
      return details(names([...step.remove, ...step.keep]), [
        ...names(step.remove).map((name) => `remove ${name}`),
        ...names(step.keep).map((name) => `stop ${name}, and keep it for the data in its anonymous volumes`),
      ])
    case 'reattach':
      return details(names(step.placeholders), ['mount the same anonymous volumes again'])
    case 'init':
      return details(
        step.artifacts.map(({ path }) => path),
        step.artifacts.flatMap((each) => artifactNotes(each, commands.length > 0)),
      )
    case 'first-start':
      return details([])
    case 'build':
      return details(step.services)
    case 'renew':
      return details(names(step.containers), ['give those folders new volumes, and keep all others'])
    case 'up':
    case 'restart':
      return details([], step.hooks.flatMap(hookNotes))
    case 'snapshot':
      return {
        ...details(names(step.contents.stores), [`save ${abridge(names(step.contents.stores))}`]),
        snapshot: step.name,
      }
    case 'restore':
      return {
        ...details(names(step.plan.stores), [
          `replace ${abridge([...names(step.plan.stores), ...step.plan.credentials])}`,
        ]),
        snapshot: step.snapshot.name,
      }
    case 'copy':
      return details(names(step.plan.stores), [`copy ${abridge(names(step.plan.stores))}`])
    case 'reuse-images': {
      const services = step.images.map(({ build }) => build.service)
      return details(services, [`take its image for ${abridge(services)}`])
    }
    case 'down':
      return details(names(step.containers))
    case 'remove-volume':
      return details([step.volume])
    case 'remove-file':
      return details([step.path])
    case 'remove-image':
      return details([step.image])
    case 'remove-snapshot':
      return details([step.name])
    case 'forget':
      return details([step.site])
  }
}

function hookNotes({ service, programs, staleRunners }: UpStep['hooks'][number]): string[] {
  return [
    ...staleRunners.map((runner) => `purge the stale pre_start runner ${runner} of ${service}`),
    ...programs.map(
      (program, index) => `run pre_start hook ${index} of ${service}: ${commandText(program ? [program] : [])}`,
    ),
  ]
}
