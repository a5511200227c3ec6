import type { Cause } from '../reconcile/causes.js'
import type { Reporter } from '../reconcile/run.js'
import type { DoneStep, Step } from '../reconcile/steps/step.js'
import type { ServiceGroup } from '../site/health/health.js'
import type { Snapshot } from '../snapshots/library.js'
import { someCauses } from './causes.js'
import { BAD, duration, GOOD, type Line, paint, render, size, tell } from './output.js'
import { savedLines } from './saved.js'
import { commandLine, isRemoval, stepDocuments, stepHeading, stepTitle } from './steps.js'

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'
const COPY_LINE_MS = 5000

/** On a terminal, a wait is one line that is redrawn. Elsewhere it is a plain line whenever it changes. */
export class Progress implements Reporter {
  readonly #warnings = new Set<string>()
  readonly #ended: { step: DoneStep; succeeded: boolean }[] = []
  readonly #live = process.stderr.isTTY && process.env.TERM !== 'dumb'
  #awaited = ''
  #stepStartedAt = 0
  #drawn = false
  #steps = 0
  #copy = { done: 0, startedAt: 0, shownAt: 0 }

  note = (message: string): void => this.#tell([message])

  /** The checks run again after each step, and would repeat themselves. */
  warn = (message: string): void => {
    if (!this.#warnings.has(message)) this.#tell([[paint('yellow', 'Warning: '), message]])
    this.#warnings.add(message)
  }

  skippedChecks(causes: Cause[]): void {
    const skipped = 'Compose runs this as typed, with no init, build check or health wait; sitectl up has them.'
    if (causes.length === 0) this.note(skipped)
    else this.#tell([[paint('yellow', 'Hint: '), `${someCauses(causes, 2)}. ${skipped}`]])
  }

  stepStarted(step: Step): void {
    this.#stepStartedAt = performance.now()
    this.#copy.done = 0
    if (!isRemoval(step)) this.#tell(stepHeading(step, ++this.#steps))
  }

  commandStarted(command: string): void {
    this.#tell([commandLine(command)])
  }

  waiting(awaited: ServiceGroup[], childActive: boolean): void {
    const what = someCauses(awaited.map((group) => ({ kind: 'health', ...group })))
    const text = `waiting for ${what}`
    // On a terminal, Compose draws its own progress.
    if (this.#live && !childActive) this.#draw(text)
    if (!this.#live && what !== this.#awaited) this.#tell([`   ${text}`])
    this.#awaited = what
  }

  copying({ done, total }: { done: number; total: number | undefined }): void {
    const now = performance.now()
    if (done < this.#copy.done || this.#copy.done === 0) this.#copy = { done, startedAt: now, shownAt: now }
    this.#copy.done = done
    if (now - this.#copy.shownAt < (this.#live ? 100 : COPY_LINE_MS)) return
    this.#copy.shownAt = now
    const left =
      total && done < total
        ? `, ${duration(Math.ceil(((now - this.#copy.startedAt) * (total - done)) / done / 1000) * 1000)} left`
        : ''
    const text = `copied ${size(done)}${total ? ` of ${size(total)}` : ''}${left}`
    if (this.#live) this.#draw(text)
    else this.#tell([`   ${text}`])
  }

  saved(snapshot: Snapshot): void {
    this.#tell(savedLines(snapshot))
  }

  stepEnded(step: Step, milliseconds: number, succeeded: boolean): void {
    this.#ended.push({ step: { ...step, milliseconds }, succeeded })
    // The teardown's list has named it already.
    if (succeeded && isRemoval(step)) return
    this.#tell([[succeeded ? GOOD : BAD, ` ${stepTitle(step)} `, paint('dim', duration(milliseconds))]])
  }

  /** What `--json` shows of a run that has failed. */
  stepDocuments(): object[] {
    const documents = stepDocuments(this.#ended.map(({ step }) => step))
    return documents.map((each, index) => ({ ...each, failed: !this.#ended[index]?.succeeded }))
  }

  /** Takes the redrawn line away, before anything else is written. */
  clear(): void {
    if (!this.#drawn) return
    process.stderr.cursorTo(0)
    process.stderr.clearLine(0)
    this.#drawn = false
  }

  #draw(text: string): void {
    const elapsed = performance.now() - this.#stepStartedAt
    const frame = SPINNER.charAt(Math.floor(elapsed / 80) % SPINNER.length)
    const time = ` ${Math.floor(elapsed / 1000)} s`
    const room = (process.stderr.columns || 80) - time.length - 6
    process.stderr.cursorTo(0)
    process.stderr.write(
      render(process.stderr, ['   ', paint('cyan', frame), ` ${text.slice(0, room)}`, paint('dim', time)]),
    )
    process.stderr.clearLine(1)
    this.#drawn = true
  }

  #tell(lines: Line[]): void {
    this.clear()
    tell(lines)
  }
}
