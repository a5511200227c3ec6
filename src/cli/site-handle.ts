import { isUtf8 } from 'node:buffer'
import { type Duplex, PassThrough, type Readable, Stream, type Writable } from 'node:stream'
import { buffer, text } from 'node:stream/consumers'
import { splitArguments } from '../compose/arguments.js'
import { execArguments } from '../compose/exec-arguments.js'
import { openProject } from '../compose/project.js'
import { withEngine } from '../docker/engine.js'
import { passToCompose } from '../docker/pass-through.js'
import { pipeCompose } from '../docker/pipe.js'
import { SitectlError } from '../lib/errors.js'
import { linesOf } from '../lib/text.js'
import { readSiteFacts } from '../site/facts.js'
import { modelOf } from '../site/identity/identify.js'
import { withSiteFiles } from '../site/listed-files.js'
import { type ServiceUrl, urlsOf } from '../site/urls.js'
import type { Checkout } from '../state/checkout.js'
import { passThrough } from '../workflows/pass-through.js'
import type { Invocation } from './invocation.js'
import { writeWhole } from './write-whole.js'

export interface Streams {
  /** What the program reads. The default is the user's input. */
  stdin?: Readable | Uint8Array | string
  /** Gets the program's output, byte for byte, and is then ended. The default is the user's output. */
  stdout?: Writable
  /** Changes the output on its way, as `createGzip()` does. */
  through?: Duplex
}

/** A checkout, as a plugin's command sees it. */
export interface SiteHandle {
  /** The checkout's real path. */
  dir: string
  /** Runs Compose on the user's terminal, or on the given streams. Resolves to its exit code. */
  compose(args: string[], streams?: Streams): Promise<number>
  /** Runs a program in a service, with a terminal only if the user has one. Resolves to its exit code. */
  exec(service: string, words: string[], streams?: Streams): Promise<number>
  /** Runs a program in a service and saves its output. Throws when it fails, and an earlier file then stays. */
  execToFile(service: string, words: string[], file: string, streams?: Omit<Streams, 'stdout'>): Promise<void>
  /**
   * Runs Compose and resolves to what it printed. Throws when it fails. Output that is not UTF-8 comes as a Buffer
   * even here, because a string would lose bytes.
   */
  composeOutput(args: string[]): Promise<string>
  /** The same, always as bytes. */
  composeBytes(args: string[]): Promise<Buffer>
  /** Where the running services can be opened. */
  urls(): Promise<ServiceUrl[]>
}

export function siteHandle(checkout: Checkout, { json, progress }: Invocation, unread: AbortSignal): SiteHandle {
  const compose = (args: string[], streams: Streams = {}): Promise<number> => {
    // A stream that fails during the checks must not end the process. Its error is thrown when it is used.
    for (const stream of [streams.stdin, streams.through, streams.stdout])
      if (stream instanceof Stream) stream.on('error', () => {})
    const options = { stdoutToStderr: json }
    return passThrough(checkout, args, progress, (target, added) => {
      const all = withFlags(args, added)
      return hasAny(streams)
        ? pipeCompose(target, all, { ...streams, ...options, unread })
        : passToCompose(target, all, options)
    })
  }
  const composeBytes = async (args: string[]): Promise<Buffer> => {
    const [stdout, stderr] = [new PassThrough(), new PassThrough()]
    const [output, said] = [buffer(stdout), text(stderr)]
    const exitCode = await passThrough(checkout, args, progress, (target, added) =>
      pipeCompose(target, withFlags(args, added), { stdin: '', stdout, stderr }),
    )
    if (exitCode === 0) return output
    throw new SitectlError(`docker compose ${args[0]} failed.`, { code: 'CommandFailed', details: linesOf(await said) })
  }
  const exec: SiteHandle['exec'] = (service, words, streams = {}) =>
    compose(execArguments(service, words, { terminal: !json && !hasAny(streams) }), streams)
  return {
    dir: checkout.dir,
    compose,
    exec,
    execToFile: (service, words, file, streams) =>
      writeWhole(file, async (stdout) => {
        const exitCode = await exec(service, words, { ...streams, stdout })
        if (exitCode === 0) return
        throw new SitectlError(
          `${words[0]} failed in ${service} with exit code ${exitCode}, so ${file} was not written.`,
          {
            code: 'CommandFailed',
          },
        )
      }),
    composeBytes,
    composeOutput: async (args) => {
      const bytes = await composeBytes(args)
      return isUtf8(bytes) ? bytes.toString() : (bytes as unknown as string)
    },
    urls: () => runningUrls(checkout),
  }
}

function withFlags(args: string[], added: string[] = []): string[] {
  return args.toSpliced(splitArguments(args).flags.length, 0, ...added)
}

function hasAny({ stdin, stdout, through }: Streams): boolean {
  return stdin !== undefined || stdout !== undefined || through !== undefined
}

async function runningUrls(checkout: Checkout): Promise<ServiceUrl[]> {
  return withEngine(checkout, async (engine) => {
    const { identity, live } = await readSiteFacts(openProject(await withSiteFiles(checkout)), engine, {
      provisional: false,
    })
    modelOf(identity)
    return urlsOf(live.containers, checkout.env)
  })
}
