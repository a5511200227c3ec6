import type { PortRow } from '../inspect/ports.js'
import type { Line } from './output.js'
import { tableLines } from './table.js'

export function portLines(ports: PortRow[]): Line[] {
  if (ports.length === 0) return ['The site publishes no ports.']
  const rows = ports.map(({ service, target, protocol, declared, published }) => [
    service,
    `${target}/${protocol}`,
    String(declared ?? 'any'),
    String(published ?? ''),
  ])
  return tableLines(['SERVICE', 'TARGET', 'DECLARED', 'PUBLISHED'], rows)
}
