import { accessSync, constants, existsSync, readFileSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { checkCompose } from '../compose/version.js'
import { captureDocker, type Target } from '../docker/cli.js'
import { withEngine } from '../docker/engine.js'
import { dockerMissingError } from '../docker/failures.js'
import { SitectlError } from '../lib/errors.js'
import { packageRoot } from '../lib/package-root.js'
import { abridge, commandText } from '../lib/text.js'
import { stateFolders } from '../lib/user-folders.js'
import { isOlder } from '../lib/versions.js'
import { installCommand } from '../plugins/find.js'
import { type ListedPlugin, listPlugins } from '../plugins/list.js'
import { LOCK_FILE, releaseText } from '../plugins/lock-file.js'
import { chooseCheckout } from '../state/checkout.js'
import { readConfig } from '../state/contexts.js'
import { checkBuildx } from './buildx.js'
import { type SitePlugin, sitePlugin } from './site-plugin.js'

export interface Check {
  name: string
  /** `skipped` follows from another check's error. */
  status: 'ok' | 'warning' | 'error' | 'skipped'
  message: string
  details: string[]
  fix: string[]
}

const SITE_CHECK = "Site's plugin"

export async function runChecks(signal?: AbortSignal): Promise<Check[]> {
  const target = { dir: process.cwd(), env: process.env, signal }
  const [docker, compose, daemon, contexts, plugins, site] = await Promise.all([
    attempt('Docker', () => dockerVersion(target)),
    attempt('Compose', () => checkCompose(target, { fresh: true })),
    attempt('Daemon', () => daemonVersion(target)),
    attempt('Contexts', savedContexts),
    listPlugins().then(pluginChecks, (error: unknown) => [failed('Plugins', error)]),
    sitePluginChecks().catch((error: unknown) => [failed(SITE_CHECK, error)]),
  ])
  const buildx = compose.status === 'ok' ? [await attempt('Buildx', () => checkBuildx(target, compose.message))] : []
  signal?.throwIfAborted()
  const needingDocker = [compose, ...buildx, daemon].map((each) =>
    docker.status === 'ok' ? each : check(each.name, 'skipped', 'needs Docker'),
  )
  const { config, data, cache } = stateFolders()
  return [
    nodeCheck(process.versions.node),
    docker,
    ...needingDocker,
    folderCheck('Config folder', config, 'SITECTL_CONFIG_DIR', 'error'),
    folderCheck('Data folder', data, 'SITECTL_DATA_DIR', 'error'),
    // Without its cache sitectl is only slower.
    folderCheck('Cache folder', cache, 'SITECTL_CACHE_DIR', 'warning'),
    contexts,
    ...plugins,
    ...site,
  ]
}

export function nodeCheck(version: string): Check {
  const { engines } = JSON.parse(readFileSync(join(packageRoot(), 'package.json'), 'utf8')) as {
    engines: { node: string }
  }
  const oldest = engines.node.replace('>=', '')
  if (!isOlder(version, oldest)) return check('Node', 'ok', version)
  return check('Node', 'error', `${version} is too old: sitectl needs ${oldest} or newer.`, [
    'Upgrade it: https://nodejs.org/en/download',
  ])
}

async function dockerVersion(target: Target): Promise<string> {
  const { ok, stdout, stderr } = await captureDocker(target, ['--version'])
  if (!ok) throw dockerMissingError(stderr.trim())
  return stdout.trim().replace(/^Docker version |, build .*/g, '')
}

async function daemonVersion(target: Target): Promise<string> {
  return withEngine(target, async (engine) => {
    return (await engine.info()).version
  })
}

async function savedContexts(): Promise<string> {
  const { contexts } = await readConfig()
  return `${contexts.length || 'none'} saved`
}

/** A folder that is not there yet is fine as long as it can be made. */
function folderCheck(name: string, folder: string, variable: string, severity: Check['status']): Check {
  let nearest = folder
  while (!existsSync(nearest)) nearest = dirname(nearest)
  const elsewhere = `Or choose another folder with ${variable}.`
  if (!statSync(nearest).isDirectory()) {
    return check(name, severity, `${nearest} is not a folder.`, [`Move ${nearest} away.`, elsewhere])
  }
  try {
    accessSync(nearest, constants.R_OK | constants.W_OK | constants.X_OK)
    return check(name, 'ok', folder)
  } catch {
    const own = `sudo mkdir -p ${commandText([folder])} && sudo chown -R "$(id -u)" ${commandText([folder])}`
    return check(name, severity, `This user cannot write to ${nearest}.`, [`Make it yours: ${own}`, elsewhere])
  }
}

function pluginChecks(plugins: ListedPlugin[]): Check[] {
  const working = plugins.flatMap((plugin) => (plugin.error ? [] : [`${releaseText(plugin)} (${plugin.source})`]))
  const broken = plugins.flatMap(({ name, path, error }) => {
    if (!error) return []
    const found = failed(`Plugin ${name}`, error)
    return [found.fix.length > 0 ? found : { ...found, fix: [`Repair or remove ${path}`] }]
  })
  return [check('Plugins', 'ok', abridge(working, 8) || 'none'), ...broken]
}

async function sitePluginChecks(): Promise<Check[]> {
  // What keeps sitectl from choosing a checkout is for the check of the contexts to report.
  const choice = await chooseCheckout(undefined, { useCurrent: false }).catch((error: unknown) => {
    if (!(error instanceof SitectlError)) throw error
  })
  const found = choice?.kind === 'local' ? await sitePlugin(choice.checkout) : undefined
  return found ? [sitePluginCheck(found)] : []
}

export function sitePluginCheck({ name, locked, installed, needsFolder }: SitePlugin): Check {
  const install = installCommand(locked ?? { name })
  const say = (status: Check['status'], message: string, ...fix: string[]): Check =>
    check(SITE_CHECK, status, message, fix)
  if (!locked && !installed)
    return say('error', `This site needs the plugin ${name}, which is missing or broken.`, `Install it: ${install}`)
  if (!locked) {
    const message = `This site has no ${LOCK_FILE} for ${name}, so each new release changes it.`
    return say('warning', message, 'Lock it to the installed version: sitectl upgrade')
  }
  const start = `This site is locked to ${releaseText(locked)}`
  if (!installed) {
    const need = needsFolder
      ? 'Commands in its definition take files from it.'
      : `The site runs without it; only "sitectl ${name} ..." and upgrade need it.`
    return say('warning', `${start}, which is missing or broken. ${need}`, `Install it: ${install}`)
  }
  if (installed.version === locked.version) return say('ok', `${start}, which is installed.`)
  const message = `${start}, but the plugin's own commands come from the installed ${releaseText(installed)}.`
  if (installed.source !== 'bundled' && isOlder(installed.version ?? '', locked.version ?? ''))
    return say('warning', message, `That is older. Install the site's: ${install}`)
  return say(
    'warning',
    message,
    'Move the site to that version: sitectl upgrade',
    ...(installed.source === 'bundled' ? [] : [`Or install the site's: ${install}`]),
  )
}

function attempt(name: string, look: () => Promise<string>): Promise<Check> {
  return look().then(
    (message) => check(name, 'ok', message),
    (error: unknown) => failed(name, error),
  )
}

function failed(name: string, error: unknown): Check {
  if (!(error instanceof SitectlError)) throw error
  return { ...check(name, 'error', error.message, error.advice), details: error.details }
}

function check(name: string, status: Check['status'], message: string, fix: string[] = []): Check {
  return { name, status, message, details: [], fix }
}
