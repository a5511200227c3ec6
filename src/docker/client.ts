import { createHash } from 'node:crypto'
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, delimiter, join, resolve } from 'node:path'
import type { Target } from './cli.js'

// What the Docker CLI would find on this machine, read without starting it.

const SYSTEM_PLUGIN_FOLDERS = ['/usr/local/lib', '/usr/local/libexec', '/usr/lib', '/usr/libexec'].map((folder) =>
  join(folder, 'docker/cli-plugins'),
)

/** A `docker` or Compose of this size is a script around the real one. */
export const LARGEST_SCRIPT = 64 * 1024
/** A path that is short enough for a socket, and has nothing that a URL would escape. */
const SOCKET_HOST = /^unix:\/\/(\/[\w./@+-]{1,99})$/

interface ContextFile {
  Endpoints: { docker: { Host: string; SkipTLSVerify?: boolean } }
}

interface ClientConfig {
  currentContext?: string
  cliPluginsExtraDirs?: string[]
}

/** The local socket to which the CLI would connect. `undefined` for any other daemon, and in case of doubt. */
export function daemonSocket(target: Target): string | undefined {
  const { DOCKER_HOST, DOCKER_CONTEXT, DOCKER_TLS, DOCKER_TLS_VERIFY } = target.env
  // Versions of the CLI differ on which of a host and a context wins.
  if (DOCKER_TLS || DOCKER_TLS_VERIFY || (DOCKER_HOST && DOCKER_CONTEXT)) return undefined
  try {
    if (!isDockerItself(dockerPrograms(target)[0])) return undefined
    const host = DOCKER_HOST || hostOf(target, DOCKER_CONTEXT || readClientConfig(target).currentContext || 'default')
    return SOCKET_HOST.exec(host ?? '')?.[1]
  } catch {
    // The CLI will say what is wrong with its settings.
    return undefined
  }
}

/** Each `docker` on PATH. The first is run, and may be a script that runs a later one. */
export function dockerPrograms({ dir, env }: Target): string[] {
  return (env.PATH ?? '')
    .split(delimiter)
    .map((folder) => resolve(dir, folder, 'docker'))
    .filter((file) => existsSync(file))
}

/** Each Compose in a folder where the CLI looks for plugins. Throws when its settings cannot be read. */
export function composePrograms(target: Target): string[] {
  const { cliPluginsExtraDirs = [] } = readClientConfig(target)
  return [...cliPluginsExtraDirs, join(configFolder(target), 'cli-plugins'), ...SYSTEM_PLUGIN_FOLDERS]
    .map((folder) => resolve(target.dir, folder, 'docker-compose'))
    .filter((file) => existsSync(file))
}

/** A script, Podman or a snap that goes by this name has rules of its own. */
function isDockerItself(program: string | undefined): boolean {
  if (!program) return false
  const { size, mode } = statSync(program)
  return size > LARGEST_SCRIPT && (mode & 0o111) !== 0 && basename(realpathSync.native(program)).startsWith('docker')
}

function hostOf(target: Target, context: string): string | undefined {
  if (context === 'default') return 'unix:///var/run/docker.sock'
  const id = createHash('sha256').update(context).digest('hex')
  const store = join(configFolder(target), 'contexts')
  const { docker } = (JSON.parse(readFileSync(join(store, 'meta', id, 'meta.json'), 'utf8')) as ContextFile).Endpoints
  return docker.SkipTLSVerify || existsSync(join(store, 'tls', id)) ? undefined : docker.Host
}

function configFolder({ dir, env }: Target): string {
  return resolve(dir, env.DOCKER_CONFIG || join(env.HOME || homedir(), '.docker'))
}

function readClientConfig(target: Target): ClientConfig {
  const file = join(configFolder(target), 'config.json')
  return existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as ClientConfig) : {}
}
