import { extract, type Header } from 'tar-stream'
import { messageOf, SitectlError } from './errors.js'

const BLOCK = 512

/** Follows a tar stream as it passes, to tell a whole one from one that is damaged or cut short. */
export class TarCheck {
  entries = 0
  bytes = 0
  readonly #parser = extract()
  readonly #closed: Promise<void>
  #error?: SitectlError
  #lastEntryEnd = 0
  #wake = (): void => {}
  readonly #broken: (reason: string) => SitectlError

  /** `broken` makes the error for a bad stream. `onEntry` can throw one of its own. */
  constructor(broken: (reason: string) => SitectlError, onEntry?: (header: Header) => void) {
    this.#broken = broken
    this.#parser.on('entry', (header, content, next) => {
      this.entries++
      this.#lastEntryEnd = content.offset + BLOCK + header.size
      try {
        onEntry?.(header)
      } catch (error) {
        return next(error as Error)
      }
      content.resume()
      next()
    })
    this.#parser.on('error', (error) => {
      this.#error = error instanceof SitectlError ? error : broken(messageOf(error))
    })
    this.#parser.on('drain', () => this.#wake())
    this.#closed = new Promise<void>((resolve) => this.#parser.on('close', resolve)).then(() => this.#wake())
  }

  async write(chunk: Uint8Array): Promise<void> {
    this.bytes += chunk.length
    if (!this.#error && !this.#parser.write(chunk)) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve
      })
    }
    if (this.#error) throw this.#error
  }

  async end(): Promise<void> {
    this.#parser.end(undefined)
    await this.#closed
    if (this.#error) throw this.#error
    // The parser accepts a stream that stops between two entries. A whole one ends with two blocks of zeros.
    if (this.bytes < this.#lastEntryEnd + 2 * BLOCK) throw this.#broken('Unexpected end of data')
  }
}
