import type { Model } from '../../compose/model.js'
import { unique } from '../../lib/lists.js'
import { rangeText, wantedPorts } from '../../site/clashes/ports.js'
import { fixedSubnets, networksUsed } from '../../site/clashes/subnets.js'
import type { NamedKind, Uses } from '../../state/own-values.js'
import { findPortMove, type Move } from './move.js'
import { fixedNames } from './object-names.js'

/** The fixed values that a checkout uses after these moves. With `isPart`, the model has only some of its services. */
export function usesAfter(model: Model, moves: Move[], before: Uses | undefined, isPart: boolean): Uses {
  return {
    ...namesAfter(model, moves, isPart ? before : undefined),
    subnets: subnetsAfter(model, moves),
    ports: portsAfter(model, moves, before),
  }
}

function namesAfter(model: Model, moves: Move[], kept: Uses | undefined): Pick<Uses, NamedKind> {
  const names = (Object.entries(fixedNames(model)) as [NamedKind, string[]][]).map(([kind, fixed]) => [
    kind,
    unique([...(kept?.[kind] ?? []), ...fixed.map((name) => nameAfter(kind, name, moves))]),
  ])
  return Object.fromEntries(names)
}

export function nameAfter(kind: NamedKind, name: string, moves: Move[]): string {
  const move = moves.find((each) => each.kind === kind && each.from === name)
  return move && 'to' in move ? move.to : name
}

function subnetsAfter(model: Model, moves: Move[]): string[] {
  return networksUsed(model)
    .flatMap(fixedSubnets)
    .filter((subnet) => !moves.some(({ from }) => from === subnet))
}

/** The ports of services that are not active now are remembered, since they are their home. */
function portsAfter(model: Model, moves: Move[], before: Uses | undefined): Uses['ports'] {
  const active = wantedPorts(model).map((port) => {
    const { service, protocol, address } = port
    return { service, protocol, address, published: findPortMove(moves, port)?.port.published ?? rangeText(port) }
  })
  const inactive = (before?.ports ?? []).filter(({ service }) => !Object.hasOwn(model.services, service))
  return [...active, ...inactive]
}
