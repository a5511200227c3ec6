import { execFile } from 'node:child_process'
import { dockerMissingError } from './failures.js'

/** Where and with which environment Docker and Compose run. */
export interface Target {
  dir: string
  env: NodeJS.ProcessEnv
  signal?: AbortSignal
}

export interface Output {
  ok: boolean
  stdout: string
  stderr: string
}

export interface CaptureOptions {
  input?: string
  timeout?: number
}

/** Runs a read-only `docker` command. It avoids execa, which is slow to load. */
export function captureDocker(target: Target, args: string[], options: CaptureOptions = {}): Promise<Output> {
  const { dir, env, signal } = target
  return new Promise((resolve, reject) => {
    const settings = { cwd: dir, env, signal, timeout: options.timeout, maxBuffer: Number.POSITIVE_INFINITY }
    const child = execFile('docker', args, settings, (error, stdout, stderr) => {
      if (error?.syscall?.startsWith('spawn')) reject(dockerMissingError(error))
      else resolve({ ok: !error, stdout, stderr })
    })
    // A child that fails early closes its input; its exit code tells the story.
    child.stdin?.on('error', () => {}).end(options.input)
  })
}
