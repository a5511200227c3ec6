import { existsSync } from 'node:fs'
import { dirname, join, parse, relative, resolve } from 'node:path'
import { BASE_NAMES, composeFiles, fileList } from '../compose/files.js'
import type { Target } from '../docker/cli.js'
import { SitectlError } from '../lib/errors.js'
import { isWithin, readBytesOrEmpty, realPathIfPresent, realPathIfReachable } from '../lib/files.js'
import { commandText } from '../lib/text.js'
import type { Context, SavedConfig } from './context-schema.js'
import { contextNamed, readConfig } from './contexts.js'
import { SITE_FILE } from './files.js'

/** A local checkout. `dir`, its real path, is its identity. */
export interface Checkout extends Target {
  /** The path by which the user reached it, which differs from `dir` behind a symlink. */
  typedDir: string
  context?: Context
}

/** `elsewhere` is set when the choice is not the checkout around the working directory. */
export type Choice =
  { kind: 'local'; checkout: Checkout; elsewhere: boolean } | { kind: 'remote'; context: Context } | { kind: 'none' }

/** First match: the named context or site, SITECTL_CONTEXT, the nearest checkout at or above the cwd, the current context. */
export async function chooseCheckout(contextName?: string, { useCurrent = true } = {}): Promise<Choice> {
  const config = await readConfig()
  const named = contextName ?? (process.env.SITECTL_CONTEXT || undefined)
  if (named !== undefined) return fromName(config, named)
  const checkout = await nearestCheckout(config)
  if (checkout) return { kind: 'local', checkout, elsewhere: false }
  const current = config['current-context']
  return current && useCurrent ? fromContext(contextNamed(config, current)) : { kind: 'none' }
}

export function checkoutAt(typedDir: string, context?: Context): Checkout {
  const dir = realPathIfPresent(typedDir)
  if (dir !== undefined)
    return { dir, typedDir, context, env: { ...process.env, PWD: dir, ...contextEnv(dir, context) } }
  const repoint = commandText(['sitectl', 'config', 'set-context', context?.name ?? 'NAME', '--project-dir', 'DIR'])
  throw new SitectlError(`The folder ${typedDir} does not exist.`, {
    code: 'CheckoutNotFound',
    advice: context ? [`Point the context at the right one: ${repoint}`] : [],
  })
}

/** Where Docker is run for many sites at once, or for one that has no folder. */
export function checkoutOfNone(): Checkout {
  const { root } = parse(process.execPath)
  return { dir: root, typedDir: root, env: process.env }
}

export function isManaged({ dir, context }: Checkout): boolean {
  return Boolean(context?.plugin) || existsSync(join(dir, SITE_FILE))
}

export function isCheckout(dir: string): boolean {
  return [SITE_FILE, ...BASE_NAMES].some((name) => existsSync(join(dir, name)))
}

/** A context's name needs no record, and so loads nothing more. */
async function fromName(config: SavedConfig, name: string): Promise<Choice> {
  const saved = config.contexts.find((context) => context.name === name)
  if (saved) return fromContext(saved)
  const { isInPlace, knownSites, siteNamed } = await import('./known-sites.js')
  const sites = knownSites(config)
  const site = siteNamed(sites, name, { inUse: true })
  const { dir, context } = site
  if (context) return fromContext(context)
  // Whoever gives a path means what is there now.
  if (site.name === name ? !isInPlace(site, sites) : !existsSync(dir)) {
    throw new SitectlError(`The site ${name} is no longer in ${dir}.`, {
      code: 'CheckoutNotFound',
      advice: [
        'If it has moved, run sitectl up there once.',
        `Or remove the site: ${commandText(['sitectl', 'remove', name])}`,
      ],
    })
  }
  return { kind: 'local', checkout: checkoutAt(dir), elsewhere: !isWithin(dir, process.cwd()) }
}

function fromContext(context: Context): Choice {
  if (context.type === 'remote') return { kind: 'remote', context }
  const checkout = checkoutAt(context['project-dir'], context)
  return { kind: 'local', checkout, elsewhere: !isWithin(checkout.dir, process.cwd()) }
}

async function nearestCheckout(config: SavedConfig): Promise<Checkout | undefined> {
  const contexts = contextsByFolder(config)
  const cwd = process.cwd()
  for (let dir = cwd; ; dir = dirname(dir)) {
    const context = contexts.get(dir)
    if (context || (isCheckout(dir) && !(await isListedAbove(dir)))) {
      const typedDir = resolve(process.env.PWD ?? cwd, relative(cwd, dir))
      return checkoutAt(realPathIfReachable(typedDir) === dir ? typedDir : dir, context)
    }
    // COMPOSE_FILE, in the shell or in .env, can name a file that is called something else.
    if (dir === dirname(dir)) return composeFiles(checkoutAt(cwd)).loaded.some(existsSync) ? checkoutAt(cwd) : undefined
  }
}

/** The folder of a Compose file is no checkout of its own when a site above it lists that file. */
async function isListedAbove(folder: string): Promise<boolean> {
  for (let dir = folder; dir !== dirname(dir); dir = dirname(dir)) {
    const file = join(dir, SITE_FILE)
    if (!existsSync(file)) continue
    const mayList = dir !== folder && readBytesOrEmpty(file).includes('compose_files')
    return mayList && (await import('./listed-folder.js')).listsFileIn(file, folder)
  }
  return false
}

/** Of several contexts for one folder, the current one wins, then the first. */
function contextsByFolder(config: SavedConfig): Map<string | undefined, Context> {
  const local = config.contexts.filter(({ type }) => type === 'local').reverse()
  const current = local.filter(({ name }) => name === config['current-context'])
  return new Map([...local, ...current].map((context) => [realPathIfReachable(context['project-dir']), context]))
}

/** Relative paths keep a comma in the checkout's own path out of the list of env files. */
function contextEnv(dir: string, context: Context | undefined): NodeJS.ProcessEnv {
  if (!context) return {}
  const local = (path: string): string => relative(dir, resolve(dir, path))
  const files = context['compose-file'] ?? []
  return {
    ...composeVariables({ ...context, 'env-file': context['env-file']?.map(local) }),
    ...(files.length > 0 && fileList(dir, files)),
  }
}

/** A context's settings in the form in which every child process gets them. */
export function composeVariables(context: Context): Record<string, string> {
  const variables = {
    COMPOSE_PROJECT_NAME: context['compose-project-name'],
    COMPOSE_FILE: context['compose-file']?.join(':'),
    COMPOSE_ENV_FILES: context['env-file']?.join(','),
  }
  return Object.fromEntries(Object.entries(variables).flatMap(([name, value]) => (value ? [[name, value]] : [])))
}
