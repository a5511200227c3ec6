import { unique } from '../../lib/lists.js'
import { type PortHolder, rangeText, type WantedPort } from '../../site/clashes/ports.js'
import { declaredValue, type MovedPort, type NamedKind, type OwnValues } from '../../state/own-values.js'

/** A value that was taken, and what this checkout gets in its place. `from` is what it has used until now. */
export type Move =
  | { kind: 'names'; from: string; to: string; keys: string[]; folder: string | undefined }
  | { kind: NamedKind; from: string; to: string }
  /** `mentions` are the variables that hold the old value. */
  | { kind: 'subnets'; from: string; mentions: string[] }
  /** Without a holder, the port returns home. */
  | { kind: 'ports'; from: string; port: MovedPort; holder: PortHolder | undefined; mentions: string[] }

export type PortMove = Extract<Move, { kind: 'ports' }>

export function withMove(own: OwnValues, move: Move): OwnValues {
  switch (move.kind) {
    case 'names':
      return { ...own, names: { ...own.names, ...Object.fromEntries(move.keys.map((key) => [key, move.to])) } }
    case 'subnets':
      return { ...own, subnets: unique([...(own.subnets ?? []), move.from]) }
    case 'ports': {
      const { port } = move
      const others = (own.ports ?? []).filter(
        (each) => each.service !== port.service || each.declared !== port.declared,
      )
      return {
        ...own,
        ports: [...others, ...(port.published === port.declared && port.home === port.declared ? [] : [port])],
      }
    }
    default: {
      const declared = declaredValue(own[move.kind], move.from)
      return { ...own, [move.kind]: { ...own[move.kind], [declared]: move.to } }
    }
  }
}

/** Whether the checkout's data is elsewhere after this move. */
export function movesData({ kind }: Move): boolean {
  return kind === 'names' || kind === 'volumes'
}

export function findPortMove(moves: Move[], port: WantedPort): PortMove | undefined {
  return moves
    .filter((move) => move.kind === 'ports')
    .find((move) => move.port.service === port.service && move.from === rangeText(port))
}
