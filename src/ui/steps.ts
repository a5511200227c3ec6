import { abridge, commandText } from '../lib/text.js'
import type { Kept } from '../reconcile/outcome.js'
import type { Step } from '../reconcile/steps/step.js'
import { type Line, paint } from './output.js'

export function isRemoval({ kind }: Step): boolean {
  return kind === 'remove-volume' || kind === 'remove-file'
}

export function stepTitle(step: Step): string {
  return isRemoval(step) ? `${step.kind} ${step.targets[0]}` : step.kind
}

export function stepHeading(step: Step): Line[] {
  return [
    [paint('cyan', `${step.id}. `), paint('bold', stepTitle(step)), `: ${abridge(step.cause.split('; '), 4, '; ')}`],
    ...step.notes.map((note) => paint('dim', `   ${note}`)),
  ]
}

export function commandLine(command: string): Line {
  return paint('dim', `   $ ${command.trimEnd().replaceAll('\n', '\n     ')}`)
}

/** A plan that has not run, with nothing left out of what it would remove. */
export function planLines(steps: Step[], kept: Kept[] = []): Line[] {
  return [
    ...steps.flatMap((step) => [
      ...stepHeading(step),
      ...(step.kind === 'down' ? step.targets.map((name) => `   container ${name}`) : []),
      ...step.commands.map((command) => commandLine(commandText(command))),
    ]),
    ...keptLines(kept),
  ]
}

export function keptLines(kept: Kept[]): Line[] {
  return kept.map(({ kind, target, reason }) => [paint('green', 'Kept: '), `${kind} ${target} (${reason})`])
}
