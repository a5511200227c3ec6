import { setImmediate } from 'node:timers/promises'
import type { Engine } from '../docker/engine.js'
import type { Site } from '../site/site.js'
import type { Step } from './steps/step.js'

/** How a run tells the user what it is doing. */
export interface Reporter {
  note(message: string): void
  warn(message: string): void
  stepStarted(step: Step): void
  commandStarted(command: string): void
  /** `childActive` means that a child process is writing to the terminal. */
  waiting(what: string, childActive: boolean): void
  stepEnded(step: Step, milliseconds: number, succeeded: boolean): void
}

export interface Run {
  site: Site
  engine: Engine
  reporter: Reporter
}

export interface TimedStep extends Step {
  milliseconds?: number
}

export function withSignal(run: Run, signal: AbortSignal): Run {
  return { ...run, site: { ...run.site, checkout: { ...run.site.checkout, signal } } }
}

/** The one way in which a step of any plan is carried out. */
export async function perform({ site, reporter }: Run, step: Step, work: () => Promise<unknown>): Promise<TimedStep> {
  site.checkout.signal?.throwIfAborted()
  reporter.stepStarted(step)
  const startedAt = performance.now()
  const end = (succeeded: boolean): number => {
    const milliseconds = Math.round(performance.now() - startedAt)
    reporter.stepEnded(step, milliseconds, succeeded)
    return milliseconds
  }
  try {
    await work()
    // A signal that came during synchronous work is delivered only on the next turn of the event loop.
    await setImmediate()
    site.checkout.signal?.throwIfAborted()
  } catch (error) {
    end(false)
    throw error
  }
  return { ...step, milliseconds: end(true) }
}
