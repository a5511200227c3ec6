import { openProject } from '../compose/project.js'
import { uniqueBy } from '../lib/lists.js'
import type { Run } from '../reconcile/run.js'
import { rangeOf } from '../site/clashes/ports.js'
import { readSiteFacts } from '../site/facts.js'
import { loadAllProfiles, modelOf } from '../site/identity/identify.js'

/** A range is text, such as "8000-8010". `null` is a port that is left to Docker, and that it has not chosen yet. */
type Port = number | string | null

export interface PortRow {
  service: string
  target: number
  protocol: string
  declared: Port
  published: Port
}

/** A running service's ports are the ones that it has, and a stopped one's those that it will ask for. */
export async function listPorts({ site, engine }: Run): Promise<PortRow[]> {
  const { identity, live } = await readSiteFacts(openProject(site.checkout), engine, { provisional: false })
  const active = modelOf(identity).services
  const running = live.containers.filter((each) => each.ports.length > 0 && !Object.hasOwn(active, each.service))
  const whole = running.length > 0 ? await loadAllProfiles(identity.project) : undefined
  const others = Object.entries(whole?.services ?? {}).filter(([name]) =>
    running.some(({ service }) => service === name),
  )
  const rows = [...Object.entries(active), ...others].flatMap(([service, { ports = [] }]) => {
    const open = live.containers.flatMap((each) =>
      each.service === service && each.role === 'replica' ? each.ports : [],
    )
    return ports.map(({ target, protocol = 'tcp', published = '' }) => {
      const move = identity.applied?.own.ports?.find((each) => each.service === service && each.published === published)
      const held = open.filter((each) => each.containerPort === target && each.protocol === protocol)
      const actual = held.find(({ hostPort }) => String(hostPort) === published) ?? held[0]
      return {
        service,
        target,
        protocol,
        declared: portOf(move?.declared ?? published),
        published: actual?.hostPort ?? portOf(published),
      }
    })
  })
  return uniqueBy(rows, (row) => JSON.stringify(row))
}

function portOf(published: string): Port {
  const { first, last } = rangeOf(published)
  return first === last ? first || null : published
}
