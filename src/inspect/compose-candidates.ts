import { join } from 'node:path'
import { globSync } from 'tinyglobby'
import { parseDocument } from 'yaml'
import type { Service } from '../compose/model.js'
import { readSmallText } from './small-text.js'

/** A file that looks like a Compose file. It is read only to tell that: what it means is for Compose to say. */
export interface ComposeCandidate {
  /** Relative to the checkout. */
  path: string
  /** Only the keys that tell what a file is for. */
  services: Record<string, Pick<Service, 'image'> & { isWhole: boolean; publishes: boolean }>
  includes: boolean
}

const NOT_THE_SITE = '{node_modules,vendor,test,tests,e2e,spec,fixtures,ci,.git,.github,.gitlab,.devcontainer,.venv}'
const DEEPEST = 6

export function findComposeCandidates(dir: string, deep = DEEPEST): ComposeCandidate[] {
  const patterns = ['{,*/}*.{yml,yaml}', '**/*{compose,stack}*.{yml,yaml}', '*compose*.{yml,yaml}[._-]*']
  const ignore = [`**/${NOT_THE_SITE}/**`]
  const paths = globSync(patterns, { cwd: dir, deep, dot: true, ignore, followSymbolicLinks: false })
  return paths.sort().flatMap((path) => readCandidate(dir, path) ?? [])
}

export function readCandidate(dir: string, path: string): ComposeCandidate | undefined {
  const text = readSmallText(join(dir, path))
  if (!/^["']?(services|include)["']?:/m.test(text) && !text.startsWith('{')) return undefined
  const { services, include } = mappingOf(parseLeniently(text))
  const entries = Object.entries(mappingOf(services)).map(([name, service]) => {
    const { image, build, extends: base, ports } = mappingOf(service)
    const named = typeof image === 'string' ? { image } : {}
    return [name, { ...named, isWhole: Boolean(image || build || base), publishes: Boolean(ports) }] as const
  })
  const includes = Array.isArray(include) && /compose/.test(path)
  return entries.length > 0 || includes ? { path, services: Object.fromEntries(entries), includes } : undefined
}

function parseLeniently(text: string): unknown {
  try {
    return parseDocument(text, { merge: true, logLevel: 'silent' }).toJS({ maxAliasCount: 10_000 })
  } catch {
    // An alias without an anchor, as in a template.
    return undefined
  }
}

function mappingOf(value: unknown): Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? { ...value } : {}
}
