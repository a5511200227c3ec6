import { linesOf, yamlJson } from '../lib/text.js'
import { askOnce } from './answers/ask.js'
import { type Model, NAMESPACE_KEYS, type Service } from './model.js'
import type { ComposeProject } from './project.js'

const TIMEOUT_MS = 20_000

/** The id of the container that stands for a service when another one joins it. */
type ContainerOf = (service: string) => string | undefined

/**
 * The hash with which `up` would label each service's containers. A service that is left out has no known hash.
 * Compose is given its own resolved model back, because before 5.5 `config --hash` overlooks env files.
 */
export async function readConfigHashes(
  project: ComposeProject,
  modelJson: string,
  containerOf: ContainerOf,
): Promise<Map<string, string>> {
  const model = JSON.parse(modelJson) as Model
  const services = new Map(
    Object.entries(model.services).map(([name, each]) => [name, resolved(readable(each), containerOf)]),
  )
  const input = yamlJson({ ...model, services: Object.fromEntries(services) }, 1)
  const words = ['--profile', '*', '-f', '-', 'config', '--no-consistency', '--hash', '*']
  const { ok, stdout } = await askOnce({ target: project, project, words, input, timeout: TIMEOUT_MS })
  return ok ? parseHashes(stdout, new Set(services.keys())) : new Map()
}

export function isConfigHash(text: string | undefined): text is string {
  return /^[0-9a-f]{64}$/.test(text ?? '')
}

function parseHashes(output: string, known: Set<string>): Map<string, string> {
  const hashes = new Map<string, string>()
  for (const line of linesOf(output)) {
    const [name = '', hash, ...more] = line.split(' ')
    if (known.has(name) && isConfigHash(hash) && more.length === 0) hashes.set(name, hash)
  }
  return hashes
}

/** Before it hashes a service, `up` replaces the names of other services with their containers' ids. */
function resolved(service: Service, containerOf: ContainerOf): Service {
  const namespaces = NAMESPACE_KEYS.map((key) => [
    key,
    service[key]?.replace(/^service:(.*)/, (_, name) => `container:${containerOf(name) ?? name}`),
  ])
  const volumes_from = service.volumes_from?.map((source) => {
    const [first = '', second = ''] = source.split(':')
    return first === 'container' ? second : (containerOf(first) ?? first)
  })
  return { ...service, ...Object.fromEntries(namespaces), volumes_from }
}

/** Compose prints these three in a form that it refuses to read. */
function readable(service: Service): Service {
  const mapValues = <T>(record: Record<string, T> | undefined, change: (value: T) => unknown): object | undefined =>
    record && Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]))
  const corrected = {
    ulimits: mapValues(service.ulimits, (limit) =>
      typeof limit === 'object' ? { soft: 0, hard: 0, ...limit } : limit,
    ),
    memswap_limit: service.memswap_limit === '-1' ? -1 : service.memswap_limit,
    blkio_config: mapValues(service.blkio_config, (setting) =>
      Array.isArray(setting)
        ? setting.map((device) =>
            Object.fromEntries(Object.entries(device).map(([key, value]) => [key.toLowerCase(), value])),
          )
        : setting,
    ),
  }
  return Object.assign({}, service, corrected)
}
