import type { KnownSite, SiteState } from '../inspect/sites.js'
import { type Colour, type Line, paint, type Span } from './output.js'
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
  return tableLines(['NAME', 'STATE', 'PLUGIN', 'FOLDER', 'URL'], sites.map(rowOf))
}

function rowOf({ name, current, state, plugin, host, dir, gone, urls }: KnownSite): Span[] {
  const folder = gone ? paint('red', `${dir} (gone)`) : host ? `${host}:${dir}` : dir
  return [
    current ? `${name} *` : name,
    paint(COLOURS[state], state),
    plugin ?? '-',
    folder,
    paint('cyan', urls[0] ?? ''),
  ]
}
