// Scratch sites for the benchmark, with state folders and project names of their own.
import { spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { stringify } from 'yaml'

export const SITECTL = process.env.SITECTL_BIN ?? fileURLToPath(new URL('../bin/run.js', import.meta.url))

export class Workbench {
  root = realpathSync(mkdtempSync(join(tmpdir(), 'sitectl-bench-')))
  prefix = `sitectl-bench-${randomBytes(3).toString('hex')}`
  sites = []
  env = {
    ...process.env,
    // It slows every start of Node.
    NODE_EXTRA_CA_CERTS: undefined,
    ...Object.fromEntries(['DATA', 'CACHE', 'CONFIG'].map((kind) => [`SITECTL_${kind}_DIR`, join(this.root, kind)])),
  }

  site(label, files) {
    const name = `${this.prefix}-${label}`
    const dir = join(this.root, name)
    const site = {
      name,
      dir,
      write: (more) => writeFiles(dir, more),
      run: (command, env) => this.run(command, dir, env),
      remove: () => site.run('docker compose down -v --rmi local --remove-orphans'),
    }
    site.write(files)
    this.sites.push(site)
    return site
  }

  /** `command` is a list of words, or a string of them. Returns its output. */
  run(command, cwd, env) {
    const [program, ...args] = typeof command === 'string' ? command.split(' ') : command
    const options = {
      cwd,
      env: { ...this.env, PWD: cwd, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    }
    const { status, stdout, stderr } = spawnSync(program === 'sitectl' ? SITECTL : program, args, options)
    if (status !== 0) throw new Error(`${program} ${args.join(' ')} failed:\n${stderr.slice(-2000)}`)
    return stdout
  }

  close() {
    for (const site of this.sites) site.remove()
    rmSync(this.root, { recursive: true, force: true })
  }
}

export function writeFiles(dir, files) {
  for (const [name, content] of Object.entries(files)) {
    const text = typeof content === 'string' ? content : stringify(content, { aliasDuplicateObjects: false })
    mkdirSync(dirname(join(dir, name)), { recursive: true })
    writeFileSync(join(dir, name), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 })
  }
}
