import type { KnownSite, SiteState } from '../inspect/sites.js'
import { type Colour, type Line, paint, type Span, size } from './output.js'
import { tableLines } from './table.js'

const COLOURS: Record<SiteState, Colour> = {
  running: 'green',
  starting: 'yellow',
  degraded: 'red',
  stopped: 'dim',
  down: 'dim',
  remote: 'dim',
  unknown: 'yellow',
}

export function siteLines(sites: KnownSite[]): Line[] {
  if (sites.length === 0) return ['No sites yet. Make one with sitectl create, or adopt a project with sitectl init.']
  const sizes = sites.some((site) => site.size !== undefined) ? ['DATA', 'IMAGES', 'SNAPSHOTS'] : []
  return tableLines(['NAME', 'STATE', ...sizes, 'PLUGIN', 'FOLDER', 'URL'], sites.map(rowOf))
}

function rowOf({ name, current, state, plugin, host, dir, gone, url, size: used }: KnownSite): Span[] {
  const folder = gone ? paint('red', `${dir} (gone)`) : host ? `${host}:${dir}` : dir
  return [
    current ? `${name} *` : name,
    paint(COLOURS[state], state),
    ...sizeCells(used),
    plugin ?? '-',
    folder,
    paint('cyan', url ?? ''),
  ]
}

function sizeCells(used: KnownSite['size']): Span[] {
  if (used === undefined) return []
  if (used === null) return ['-', '-', '-']
  return [used.data, used.images, used.snapshots].map((bytes) => (bytes === null ? '?' : bytes ? size(bytes) : '-'))
}
