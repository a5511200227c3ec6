import { randomBytes } from 'node:crypto'
import { chmodSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { join } from 'node:path'
import { execa } from 'execa'
import { test as base, inject } from 'vitest'
import { withEngine } from '../../src/docker/engine.js'
import { Folder } from './folder.js'

/** One test's own folder, state folders and name. Every Docker object that it makes starts with that name. */
export class Sandbox {
  name = inject('namePrefix') + randomBytes(4).toString('hex')
  root = realpathSync(mkdtempSync(join(tmpdir(), 'sitectl-test-')))
  state = { data: join(this.root, 'data'), cache: join(this.root, 'cache'), config: join(this.root, 'config') }
  env = {
    ...Object.fromEntries(
      Object.entries(process.env).filter(
        ([name]) => !/^(CI$|COMPOSE_|SITECTL_|FORCE_COLOR|NO_COLOR|NODE_EXTRA)/.test(name),
      ),
    ),
    // The Docker clients live for a moment, and would spend a quarter of it on collecting garbage.
    GOGC: 'off',
    GOMEMLIMIT: '256MiB',
    HOME: join(this.root, 'home'),
    DOCKER_CONFIG: process.env.DOCKER_CONFIG ?? join(homedir(), '.docker'),
    // The tests of snapshots turn them on.
    SITECTL_SNAPSHOTS: 'off',
    SITECTL_DATA_DIR: this.state.data,
    SITECTL_CACHE_DIR: this.state.cache,
    SITECTL_CONFIG_DIR: this.state.config,
  }

  endings = []

  constructor() {
    chmodSync(this.root, 0o755)
    mkdirSync(this.env.HOME)
  }

  /** A folder with these files. An object is written as YAML. By default the folder, and so the project, has `name`. */
  site(files = {}, path = this.name) {
    return new Folder(this, join(this.root, path), files)
  }

  /** Runs when the test has ended, whether or not it passed. */
  onEnd(action) {
    this.endings.push(action)
  }

  async docker(...args) {
    return (await execa('docker', args)).stdout
  }

  /** The names of this test's containers, volumes, networks or images. */
  async list(kind) {
    const format = { container: '{{.Names}}', image: '{{.Repository}}:{{.Tag}}' }[kind] ?? '{{.Name}}'
    // Listing all images fails while another test removes one from the containerd store.
    const scope = { container: ['-a'], image: [`${this.name}*`] }[kind] ?? []
    const names = await this.docker(kind, 'ls', ...scope, '--format', format)
    return names
      .split('\n')
      .filter((name) => name.includes(this.name))
      .sort()
  }

  /** Images stay until the run ends: see find-engine.ts. One connection is cheaper than a `docker` for each request. */
  removeDockerObjects() {
    const isOurs = (...names) => names.join().includes(this.name)
    return withEngine({ dir: tmpdir(), env: process.env }, async (engine) => {
      for (const { Id, Names, Labels } of await engine.get('/containers/json?all=1')) {
        if (isOurs(Names, Labels?.['com.docker.compose.project']))
          await engine.request('DELETE', `/containers/${Id}?force=1&v=1`)
      }
      for (const { Name } of (await engine.get('/volumes')).Volumes ?? []) {
        if (isOurs(Name)) await engine.request('DELETE', `/volumes/${Name}`)
      }
      for (const { Id, Name } of await engine.get('/networks')) {
        if (isOurs(Name)) await engine.request('DELETE', `/networks/${Id}`)
      }
    })
  }
}

function withSandbox(needsEngine) {
  return base.extend({
    sandbox: async ({ skip }, use) => {
      skip(needsEngine && !inject('engine'), 'no Docker daemon')
      const sandbox = new Sandbox()
      await use(sandbox)
      for (const action of sandbox.endings) await action()
      if (needsEngine) await sandbox.removeDockerObjects()
      rmSync(sandbox.root, { recursive: true, force: true })
    },
  })
}

/** A test on the real engine. These run side by side. */
export const test = withSandbox(true).concurrent

/** A test of the CLI that needs no daemon. */
export const offlineTest = withSandbox(false).concurrent
