import { abridge } from '../lib/text.js'
import type { Move } from '../reconcile/moves/move.js'
import type { PortHolder } from '../site/clashes/ports.js'

const NOUNS = { containers: 'container name', volumes: 'volume', networks: 'network', images: 'image' }

/** Why it moves. */
export function moveCause(move: Move): string {
  switch (move.kind) {
    case 'names':
      return `the project "${move.from}" belongs to ${move.folder ?? 'another checkout'}`
    case 'subnets':
      return `the subnet ${move.from} is taken`
    case 'ports':
      return move.holder
        ? `port ${move.from} is taken by ${holderText(move.holder)}`
        : `port ${move.port.home} is free again`
    default:
      return `the ${NOUNS[move.kind]} ${move.from} is taken`
  }
}

/** What this checkout gets, and what does not follow by itself. */
export function moveNotes(move: Move): string[] {
  switch (move.kind) {
    case 'names':
      return [`call this project ${move.to}`]
    case 'subnets':
      return [
        `let Docker choose the addresses, in place of ${move.from}`,
        ...leftBehind(move.mentions, 'an address in it'),
      ]
    case 'ports': {
      const { service, published, variable, home } = move.port
      const how = `${variable ? `, with ${variable}` : ''}${home === published ? '' : `, until ${home} is free at a start`}`
      return [`publish ${service} on ${published}${how}`, ...leftBehind(move.mentions, `localhost:${move.from}`)]
    }
    default:
      return [`use the ${NOUNS[move.kind]} ${move.to}`]
  }
}

function leftBehind(names: string[], old: string): string[] {
  return names.length > 0 ? [`${abridge(names, 8)} still ${names.length > 1 ? 'hold' : 'holds'} ${old}`] : []
}

function holderText(holder: PortHolder): string {
  if (holder.kind === 'container') return holder.name
  return holder.kind === 'site' ? holder.dir : holder.kind === 'service' ? holder.service : 'another program'
}
