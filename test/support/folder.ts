import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { stringify } from 'yaml'

/** The installed package under `npm test`; otherwise this checkout's build. */
export const SITECTL = process.env.SITECTL_BIN ?? fileURLToPath(new URL('../../bin/run.js', import.meta.url))

/** A folder in which a user types commands. */
export class Folder {
  constructor(sandbox, dir, files) {
    this.sandbox = sandbox
    this.dir = dir
    mkdirSync(dir, { recursive: true })
    this.write(files)
  }

  path(name) {
    return join(this.dir, name)
  }

  write(files) {
    for (const [name, content] of Object.entries(files)) {
      const text =
        typeof content === 'string' || content instanceof Uint8Array
          ? content
          : stringify(content, { aliasDuplicateObjects: false })
      mkdirSync(dirname(this.path(name)), { recursive: true })
      writeFileSync(this.path(name), text, { mode: String(text).startsWith('#!') ? 0o755 : 0o644 })
    }
  }

  read(name) {
    return readFileSync(this.path(name), 'utf8')
  }

  has(name) {
    return existsSync(this.path(name))
  }

  mode(name) {
    return statSync(this.path(name)).mode & 0o777
  }

  remove(name) {
    rmSync(this.path(name), { recursive: true })
  }

  files() {
    return readdirSync(this.dir, { recursive: true }).sort()
  }

  /** Starts any program here. It never rejects; `options` are execa's. */
  spawn(program, args, { env, ...options } = {}) {
    const cwd = options.cwd ?? this.dir
    const stdin = 'input' in options ? 'pipe' : 'ignore'
    return execa(program, args, {
      cwd,
      stdin,
      reject: false,
      extendEnv: false,
      env: { ...this.sandbox.env, PWD: cwd, ...env },
      ...options,
    })
  }

  /** Runs sitectl. `args` is a list, or a string of words. */
  run(args, options) {
    return this.spawn(SITECTL, words(args), options)
  }

  /** Like `run`, but a failure throws with what was printed. */
  ok(args, options) {
    return this.run(args, { ...options, reject: true })
  }

  /** The `--json` document of a command that succeeds. */
  async json(args, options) {
    return JSON.parse((await this.ok([...words(args), '--json'], options)).stdout)
  }

  /** The `--json` error of a command that fails, with its exit code and stderr. */
  async failure(args, options) {
    const { exitCode, stdout, stderr } = await this.run([...words(args), '--json'], options)
    if (exitCode === 0) throw new Error(`sitectl ${args} succeeded:\n${stdout}\n${stderr}`)
    return { ...JSON.parse(stdout).error, exitCode, stderr }
  }

  /** A plain up, with `kinds` and `causes` added for short assertions. */
  async up(options) {
    return summarise(await this.json('compose up', options))
  }

  async reconcile(flags = '', options = undefined) {
    return summarise(await this.json(`compose reconcile ${flags}`, options))
  }

  /** Plain Compose's output. */
  async compose(args, options) {
    return (await this.spawn('docker', ['compose', ...words(args)], { ...options, reject: true })).stdout
  }

  /** With no time to stop, the engine may clean up twice and unmount the files of the restarted container. */
  restart(args = '') {
    return this.compose(`restart -t 5 ${args}`.trim())
  }

  /** The output of a shell command in a service's container. */
  exec(service, script) {
    return this.compose(['exec', '-T', service, 'sh', '-c', script])
  }

  git(args) {
    return this.spawn('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...words(args)], {
      reject: true,
    })
  }
}

function words(args) {
  return typeof args === 'string' ? args.split(' ').filter(Boolean) : args
}

function summarise(outcome) {
  const { steps } = outcome
  return { ...outcome, kinds: steps.map(({ kind }) => kind), causes: steps.map(({ cause }) => cause).join('; ') }
}
