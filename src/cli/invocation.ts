import { interruptedError } from '../lib/errors.js'
import { asFailure, failureDocument, failureLines } from '../ui/failure.js'
import { type Line, print, tell } from '../ui/output.js'
import { Progress } from '../ui/progress.js'
import { handleOutputErrors } from './output-errors.js'

/** One run of one command: its output mode, its progress display and its interrupts. */
export class Invocation {
  readonly progress = new Progress()
  /** Its failure lists the steps under `--json`, also when none has run. */
  runsSteps = false
  #interrupts?: AbortController

  constructor(readonly json: boolean) {}

  /** Asking for this takes over Ctrl-C: the caller must then stop when it fires. */
  get signal(): AbortSignal {
    if (this.#interrupts) return this.#interrupts.signal
    const interrupts = new AbortController()
    for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => interrupts.abort(name))
    this.#interrupts = interrupts
    return interrupts.signal
  }

  /** Prints a result for people; under `--json` the document takes its place. */
  show(lines: Line[]): void {
    this.progress.clear()
    if (!this.json) print(lines)
  }

  /** The one place where results and failures become output and an exit code. */
  async run(work: () => Promise<object | undefined>): Promise<void> {
    handleOutputErrors()
    let document: object
    try {
      document = (await work()) ?? {}
    } catch (error) {
      const failure = this.#interrupts?.signal.aborted ? interruptedError() : asFailure(error)
      this.progress.clear()
      tell(failureLines(failure))
      process.exitCode = failure.exitCode
      const steps = this.progress.stepDocuments()
      document = { ...((this.runsSteps || steps.length > 0) && { steps }), ...failureDocument(failure) }
    }
    if (this.json) process.stdout.write(`${JSON.stringify(document, null, 2)}\n`)
  }
}
