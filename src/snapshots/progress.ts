import { stopIfInterrupted } from './failures.js'

export interface Progress {
  /** Bytes so far, of the whole job. */
  done: number
  /** While saving, this is an estimate, and may come late. It is dropped once `done` has passed it. */
  total: number | undefined
}

export interface Watch {
  signal?: AbortSignal
  /** Called for every chunk, so limit how often it draws. */
  onProgress?: (progress: Progress) => void
}

/** Counts the bytes of a job as they pass, and ends the job at an interrupt. */
export class Meter {
  total: number | undefined
  #done = 0
  readonly #watch: Watch

  constructor(watch: Watch, total?: number) {
    this.#watch = watch
    this.total = total
  }

  get done(): number {
    return this.#done
  }

  get isWatched(): boolean {
    return this.#watch.onProgress !== undefined
  }

  async *count(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      this.add(chunk.length)
      yield chunk
    }
  }

  add(bytes: number): void {
    stopIfInterrupted(this.#watch.signal)
    this.#done += bytes
    const done = this.#done
    this.#watch.onProgress?.({ done, total: done <= (this.total ?? 0) ? this.total : undefined })
  }
}
