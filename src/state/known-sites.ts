import { existsSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { folderName } from '../compose/project.js'
import { SitectlError } from '../lib/errors.js'
import { realPathIfReachable } from '../lib/files.js'
import { unique } from '../lib/lists.js'
import { abridge } from '../lib/text.js'
import type { Context, SavedConfig } from './context-schema.js'
import { isSameFolder } from './folder-id.js'
import { type CheckoutRecord, claimsOf, readAllRecords } from './record.js'
import { whereaboutsOf } from './whereabouts.js'

/** A site that has a context, a record, or both. */
export interface SiteEntry {
  /** The context's name, else the project's. */
  name: string
  dir: string
  context?: Context
  record?: CheckoutRecord
}

/** Every site that `list` shows. It asks neither Docker nor Compose. */
export function knownSites({ contexts }: SavedConfig): SiteEntry[] {
  const all = readAllRecords()
  const records = new Map(all.filter(({ displaced }) => !displaced).map((record) => [record.dir, record]))
  const saved = contexts.map((context): SiteEntry => {
    const { name, type, 'project-dir': typed } = context
    if (type === 'remote') return { name, dir: typed, context }
    const dir = realPathOf(typed)
    return { name, dir, context, record: records.get(dir) }
  })
  const named = new Set(saved.map(({ record }) => record))
  const others = all
    .filter((record) => !named.has(record))
    .map((record) => ({ name: claimsOf(record)[0]?.name ?? folderName(record.dir), dir: record.dir, record }))
  return [...saved, ...others].sort((a, b) => a.name.localeCompare(b.name) || a.dir.localeCompare(b.dir))
}

/** `wanted` is a listed name or a site's folder. With `inUse`, sites without a folder count only if there is no other. */
export function siteNamed(sites: SiteEntry[], wanted: string, { inUse = false } = {}): SiteEntry {
  const named = sites.filter(({ name }) => name === wanted)
  const isPath = named.length === 0 && (wanted.includes('/') || wanted === '.')
  const matches = isPath ? sitesIn(sites, realPathOf(resolve(wanted))) : named
  const usable = matches.filter(({ dir, record }) => !record?.displaced && existsSync(dir))
  const [site, ...more] = (inUse || isPath) && usable.length > 0 ? usable : matches
  if (!site) {
    throw new SitectlError(`There is no site or context ${isPath ? 'in' : 'named'} "${wanted}".`, {
      code: 'ContextNotFound',
      advice: [
        sites.length > 0
          ? `Known sites: ${abridge(unique(sites.map(({ name }) => name)), 20)}`
          : 'Save one with: sitectl config set-context NAME --project-dir DIR',
      ],
    })
  }
  if (more.length === 0) return site
  throw new SitectlError(`"${wanted}" stands for ${more.length + 1} sites.`, {
    code: 'AmbiguousName',
    details: [site, ...more].map(({ name, dir }) => `${name} in ${dir}`),
    advice: [isPath ? "Give the site's name instead." : "Give the site's folder in place of its name."],
  })
}

/** False also where another site's folder has taken the place of this one's. */
export function isInPlace(site: SiteEntry, sites: SiteEntry[]): boolean {
  const { dir, record } = site
  if (whereaboutsOf(site).kind !== 'present') return false
  if (!record || isSameFolder(record, dir) !== false) return true
  return !sites.some((other) => other.record && isSameFolder(other.record, dir))
}

/** The local sites in a folder: one for each of its contexts. */
export function sitesIn(sites: SiteEntry[], folder: string): SiteEntry[] {
  return sites.filter(({ dir, context }) => dir === folder && context?.type !== 'remote')
}

/** A folder that is gone may have been reached through a link that is still there. */
function realPathOf(path: string): string {
  const parent = dirname(path)
  return realPathIfReachable(path) ?? (parent === path ? path : join(realPathOf(parent), basename(path)))
}
