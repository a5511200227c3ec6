import type { Engine } from '../docker/engine.js'
import type { ServiceGroup } from '../site/health/health.js'
import type { Site } from '../site/site.js'
import type { Snapshot } from '../snapshots/library.js'
import type { Cause } from './causes.js'
import type { Step } from './steps/step.js'

/** How a run tells the user what it is doing. */
export interface Reporter {
  note(message: string): void
  warn(message: string): void
  /** An up that runs no lifecycle step is a surprise, most of all when these causes call for one. */
  skippedChecks(causes: Cause[]): void
  stepStarted(step: Step): void
  commandStarted(command: string): void
  /** `childActive` means that a child process is writing to the terminal. */
  waiting(awaited: ServiceGroup[], childActive: boolean): void
  copying(progress: { done: number; total: number | undefined }): void
  /** Tells of an automatic snapshot. */
  saved(snapshot: Snapshot): void
  stepEnded(step: Step, milliseconds: number, succeeded: boolean): void
}

export interface Run {
  site: Site
  engine: Engine
  reporter: Reporter
  /** The services that the user has chosen. Absent for the whole site. */
  services?: string[]
}

export function withSignal(run: Run, signal: AbortSignal): Run {
  return { ...run, site: { ...run.site, checkout: { ...run.site.checkout, signal } } }
}
