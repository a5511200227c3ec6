import type { ComposeProject } from '../../compose/project.js'
import { isAlive } from '../../docker/containers.js'
import { groupBy, unique } from '../../lib/lists.js'
import { isPortBusy } from '../../site/clashes/host-ports.js'
import {
  choicesOf,
  findPortClashes,
  type HeldPort,
  type PortHolder,
  portsHeldBy,
  rangeOf,
  rangeText,
  type WantedPort,
  wantedPorts,
  withIpv6,
} from '../../site/clashes/ports.js'
import { loadAllProfiles } from '../../site/identity/identify.js'
import type { MovedPort } from '../../state/own-values.js'
import type { Subject } from '../blockers/blocker.js'
import { heldPorts, portsMayMove } from '../blockers/clashes.js'
import type { Step } from '../steps/step.js'
import { findPortMove, type Move, type PortMove } from './move.js'
import type { Situation } from './others.js'

const HIGHEST_PORT = 65535
const LOWEST_FREE_PORT = 1024
/** 80 becomes 8080, and 443 becomes 8443. */
const LOW_PORT_SHIFT = 8000

/** A service's ports that move as one: a range, with every protocol and address on which it has them. */
type Block = WantedPort[]

/** `steps` may free some ports first. */
export async function movePorts(situation: Situation, project: ComposeProject, steps: Step[]): Promise<Move[]> {
  const subject = subjectOf(situation, steps)
  const moves: Move[] = []
  let avoided: Set<number> | undefined
  for (const block of blocksOf(wantedPorts(situation.model))) {
    const home = await homeIfFree(block, situation, subject)
    const holder = home ? undefined : await holderOf(block, situation, subject)
    if (!home && !holder) continue
    if (!(await portsMayMove(subject))) return []
    avoided ??= await portsToAvoid(situation, project)
    const target = home ?? (await freeBlock(block, avoided)) ?? []
    for (const [index, to] of target.entries()) {
      const from = block[index] ?? to
      // One move covers every protocol, address and replica of a port.
      if (findPortMove(moves, from)) continue
      moves.push(await portMove(situation, project, { from, to, holder }))
      for (const { port } of choicesOf(to)) avoided.add(port)
    }
  }
  return moves
}

/** The ports that a stopped service first ran on, if it has left them and they are free again. */
async function homeIfFree(block: Block, situation: Situation, subject: Subject): Promise<Block | undefined> {
  const home = block.map((port) => ({ ...port, ...rangeOf(entryFor(port, situation).home) }))
  const isAway = home.some(({ first }, index) => first !== block[index]?.first)
  return isAway && !isRunning(block, subject) && !(await holderOf(home, situation, subject)) ? home : undefined
}

/** What holds one of these ports, other than the site's own services. */
async function holderOf(block: Block, situation: Situation, subject: Subject): Promise<PortHolder | undefined> {
  const ports = block.flatMap(withIpv6)
  const held = [...(await heldPorts(subject, ports)), ...(isRunning(block, subject) ? [] : reservedPorts(situation))]
  return findPortClashes(ports, held).find(({ holder }) => holder.kind !== 'service')?.holder
}

/** Without a holder, the port returns home. */
async function portMove(
  situation: Situation,
  project: ComposeProject,
  { from, to, holder }: { from: WantedPort; to: WantedPort; holder: PortHolder | undefined },
): Promise<PortMove> {
  const published = rangeText(to)
  const entry = entryFor(from, situation)
  const home = !holder || hasRunOn(from, situation) ? entry.home : published
  const { followPort } = await import('./port-variables.js')
  const { variable, mentions } = await followPort(project, situation.model, from, to.first)
  return { kind: 'ports', from: rangeText(from), port: { ...entry, published, home, variable }, holder, mentions }
}

function subjectOf({ engine, observation, others, model }: Situation, steps: Step[]): Subject {
  const containers = others.containers.filter(({ project }) => project === model.name)
  const otherContainers = others.containers.filter(({ project }) => project !== model.name)
  return { ...observation, engine, model, steps, live: { ...observation.live, containers, otherContainers } }
}

/** Compose lists each port of 8000-8002:80-82 by itself. */
function blocksOf(ports: WantedPort[]): Block[] {
  return [...groupBy(ports, ({ service }) => service).values()].flatMap((own) => {
    const blocks: Block[] = []
    for (const port of own.toSorted((a, b) => a.first - b.first)) {
      const block = blocks.at(-1)
      const continues = ({ first, target }: WantedPort): boolean =>
        first === port.first || (first + 1 === port.first && target + 1 === port.target)
      if (block?.some(continues)) block.push(port)
      else blocks.push([port])
    }
    return blocks
  })
}

function isRunning([port]: Block, { live }: Subject): boolean {
  return live.containers.some(
    (each) =>
      each.service === port?.service &&
      isAlive(each) &&
      each.ports.some(({ hostPort }) => hostPort >= port.first && hostPort <= port.last),
  )
}

function reservedPorts({ others }: Situation): HeldPort[] {
  return others.sites.flatMap(({ record, reserves }) =>
    (reserves ? (record.uses?.ports ?? []) : [])
      .filter(({ published }) => !published.includes('-'))
      .map(
        ({ published, protocol, address }): HeldPort => ({
          port: Number(published),
          protocol,
          address,
          holder: { kind: 'site', dir: record.dir },
        }),
      ),
  )
}

function entryFor(port: WantedPort, { own }: Situation): MovedPort {
  const { service } = port
  const published = rangeText(port)
  const moved = own.ports?.find((each) => each.service === service && each.published === published)
  return moved ?? { service, declared: published, home: published, published }
}

/** The first release kept no list of ports, and ran on the declared ones. */
function hasRunOn(port: WantedPort, { observation, isNew }: Situation): boolean {
  const { uses, project } = observation.stored.record
  const isThis = (each: { service: string; published: string }): boolean =>
    each.service === port.service && each.published === rangeText(port)
  return !isNew && (uses ? (uses.ports ?? []).some(isThis) : project !== undefined)
}

/** Those of every known site, running or not, and of this one's inactive services. */
async function portsToAvoid({ others, model, own }: Situation, project: ComposeProject): Promise<Set<number>> {
  const whole = (await loadAllProfiles(project)) ?? model
  const moved = [own, ...others.sites.map(({ record }) => record.own)].flatMap((each) => each?.ports ?? [])
  const ranges = unique([
    ...wantedPorts(whole).map(rangeText),
    ...others.sites.flatMap(({ record }) => record.uses?.ports ?? []).map(({ published }) => published),
    ...moved.flatMap(({ declared, home, published }) => [declared, home, published]),
  ]).map(rangeOf)
  const listed = ranges.flatMap(({ first, last }) =>
    Array.from({ length: last - first + 1 }, (_, index) => first + index),
  )
  return new Set([...listed, ...portsHeldBy(others.containers).map(({ port }) => port)])
}

/** The nearest free ports above the block's own. */
async function freeBlock(block: Block, avoided: Set<number>): Promise<Block | undefined> {
  const [lowest, highest] = [Math.min(...block.map(({ first }) => first)), Math.max(...block.map(({ last }) => last))]
  const start = lowest < LOWEST_FREE_PORT ? lowest + LOW_PORT_SHIFT : lowest + 1
  const count = HIGHEST_PORT - (highest - lowest) - LOWEST_FREE_PORT + 1
  for (let tried = 0; tried < count; tried++) {
    const shift = LOWEST_FREE_PORT + ((start - LOWEST_FREE_PORT + tried) % count) - lowest
    if (block.some(({ first, last }) => avoided.has(first + shift) || avoided.has(last + shift))) continue
    const shifted = block.map((port) => ({ ...port, first: port.first + shift, last: port.last + shift }))
    if (await areFree(shifted, avoided)) return shifted
  }
  return undefined
}

async function areFree(block: Block, avoided: Set<number>): Promise<boolean> {
  for (const port of block.flatMap(withIpv6).flatMap(choicesOf)) {
    if (avoided.has(port.port) || (await isPortBusy(port))) return false
  }
  return true
}
