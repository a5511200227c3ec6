import { type Dependency, type Model, type Service, sharedServices } from '../compose/model.js'

export interface Edge {
  from: string
  to: string
  condition: Dependency['condition']
  required: boolean
  /** The keys that imply it, such as `network_mode`. */
  via: string[]
}

export interface StartOrder {
  /** The services of a stage wait only for earlier stages. */
  stages: string[][]
  /** Each starts and ends with the same service. Where there are any, the stages lack what they hold up. */
  cycles: string[][]
}

/** Every dependency, also one on a service that the model lacks. Compose has already added the implied ones. */
export function edgesOf(model: Model): Edge[] {
  return sortedEntries(model.services).flatMap(([from, service]) => {
    const implied = impliedBy(service)
    return sortedEntries(service.depends_on ?? {}).map(([to, { condition, required }]) => ({
      from,
      to,
      condition,
      required: required !== false,
      via: implied.filter((each) => each.service === to).map(({ key }) => key),
    }))
  })
}

export function startOrder(model: Model): StartOrder {
  const names = Object.keys(model.services).sort()
  const awaited = new Map(names.map((name) => [name, new Set<string>()]))
  const dependants = new Map(names.map((name): [string, string[]] => [name, []]))
  for (const { from, to } of edgesOf(model)) {
    if (awaited.has(to)) awaited.get(from)?.add(to)
    dependants.get(to)?.push(from)
  }
  const release = (started: string): string[] =>
    (dependants.get(started) ?? []).filter((name) => awaited.get(name)?.delete(started) && !awaited.get(name)?.size)
  const stages: string[][] = []
  for (let stage = names.filter((name) => !awaited.get(name)?.size); stage.length > 0; ) {
    stages.push(stage)
    stage = stage.flatMap(release).sort()
  }
  return { stages, cycles: cyclesIn(awaited) }
}

export function cycleText(cycle: string[]): string {
  return cycle.join(' -> ')
}

/** Whatever still waits, waits for something that still waits, so every walk ends in a cycle. */
function cyclesIn(awaited: Map<string, Set<string>>): string[][] {
  const seen = new Set<string>()
  return [...awaited.keys()].flatMap((first) => {
    const walk: string[] = []
    let name: string | undefined = first
    for (; name !== undefined && !seen.has(name); [name] = awaited.get(name) ?? []) {
      seen.add(name)
      walk.push(name)
    }
    if (name === undefined || !walk.includes(name)) return []
    const cycle = walk.slice(walk.indexOf(name))
    const start = cycle.indexOf(cycle.toSorted()[0] ?? name)
    return [[...cycle.slice(start), ...cycle.slice(0, start + 1)]]
  })
}

function impliedBy(service: Service): { key: string; service: string }[] {
  const links = (service.links ?? []).map((link) => ({ key: 'links', service: link.replace(/:.*/, '') }))
  return [...sharedServices(service), ...links]
}

function sortedEntries<T>(record: Record<string, T>): [string, T][] {
  return Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1))
}
