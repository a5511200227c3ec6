import { existsSync } from 'node:fs'
import { basename, dirname, join, relative, resolve } from 'node:path'
import { readEnvFiles } from '../../compose/env-file.js'
import { BASE_NAMES, composeFiles, noComposeFileError, OVERRIDE_NAMES } from '../../compose/files.js'
import { type ComposeCandidate, findComposeCandidates, readCandidate } from '../../inspect/compose-candidates.js'
import { composeCallsIn, readGuides } from '../../inspect/guides.js'
import { SitectlError } from '../../lib/errors.js'
import { isWithin, realPathIfPresent, statIfPresent } from '../../lib/files.js'
import { commandText } from '../../lib/text.js'
import { OWN_FILE } from '../../site/own-values/marks.js'
import type { Checkout } from '../../state/checkout.js'
import { SITE_FILE } from '../../state/files.js'
import { findExample } from './examples.js'

/** Which Compose files make the site. Paths are relative to the checkout. */
export interface ComposeChoice {
  /** For `compose_files`. Absent when Compose finds them by itself. */
  listed?: string[]
  notes: string[]
}

const NOT_FOR_HERE = /(^|[/._-])(prod(uction)?|staging|tests?|ci|e2e|examples?|samples?|swarm|override)([/._-]|$)/i

/** `typed` are the user's own choice, as absolute paths. */
export function chooseComposeFiles(checkout: Checkout, typed: string[]): ComposeChoice {
  const { dir, env } = checkout
  if (typed.length > 0)
    return {
      listed: withoutDefault(
        dir,
        typed.map((file) => checkTyped(dir, file)),
      ),
      notes: [],
    }
  const { loaded, listed } = composeFiles(checkout)
  const example = findExample(join(dir, '.env'))
  // An example names them for every clone, and a context for this machine on purpose.
  if (
    (example && readEnvFiles([example], {}).COMPOSE_FILE && !env.COMPOSE_FILE) ||
    checkout.context?.['compose-file']?.length
  )
    return { notes: [] }
  if (listed) {
    const own = loaded.filter(
      (file, index) => index === 0 || ![...OVERRIDE_NAMES, OWN_FILE].includes(relative(dir, file)),
    )
    const isInside = own.every((file) => isWithin(dir, file))
    const paths = own.map((file) => relative(dir, file))
    return isInside ? { listed: withoutDefault(dir, paths), notes: [] } : { notes: [] }
  }
  const documented = documentedStarts(dir)
  if (loaded.length > 0 || BASE_NAMES.some((name) => findExample(join(dir, name)))) {
    const [files] = documented.some((each) => each.length === 0) ? [] : documented
    const isOther = files?.some((file) => !loaded.includes(join(dir, file)))
    return { notes: files && isOther ? [`The README starts other files. For those: ${initCommand(files)}`] : [] }
  }
  return { listed: documented.find((files) => files.length > 0) ?? [onlyCandidate(dir)], notes: [] }
}

/** The files of each `up` in the README, as far as they exist. */
function documentedStarts(dir: string): string[][] {
  return composeCallsIn(readGuides(dir, []))
    .filter(({ primary, verb }) => primary && verb === 'up')
    .map(({ files }) => files.map((file) => resolve(dir, file)))
    .filter((files) => files.every((file) => isWithin(dir, file) && existsSync(file)))
    .map((files) => files.map((file) => relative(dir, file)))
    .filter((files) => !files.some((file) => NOT_FOR_HERE.test(file)))
}

/** A folder that holds several projects, or several ways to run one, is the user's to decide. */
function onlyCandidate(dir: string): string {
  const whole = findComposeCandidates(dir).filter((each) => /\.ya?ml$/.test(each.path) && isStack(each))
  const own = whole.filter(({ path }) => !isOtherProject(dir, dirname(path))).map(({ path }) => path)
  const preferences = [
    (path: string) => !NOT_FOR_HERE.test(path),
    (path: string) => BASE_NAMES.includes(basename(path)),
    (path: string) => /(^|[/._-])(dev(elopment)?|local)([/._-]|$)/.test(path),
  ]
  const best = preferences.reduce(
    (paths, isPreferred) => (paths.some(isPreferred) ? paths.filter(isPreferred) : paths),
    own,
  )
  const [first] = best
  if (first === undefined) throw noComposeFileError(dir)
  if (best.length === 1) return first
  throw new SitectlError(`There are ${own.length} Compose files in ${dir}, and Compose would load none by itself.`, {
    code: 'ComposeFileAmbiguous',
    details: [...best, ...own.filter((path) => !best.includes(path))].slice(0, 12),
    advice: [`Name the one to use, such as: ${initCommand([first])}`],
    result: { candidates: own },
  })
}

function isStack({ services, includes }: ComposeCandidate): boolean {
  return includes || Object.values(services).every(({ isWhole }) => isWhole)
}

function isOtherProject(dir: string, folder: string): boolean {
  if (folder === '.') return false
  return ['.git', SITE_FILE].some((name) => existsSync(join(dir, folder, name))) || isOtherProject(dir, dirname(folder))
}

function checkTyped(dir: string, typed: string): string {
  const file = join(realPathIfPresent(dirname(typed)) ?? dirname(typed), basename(typed))
  const problem = !statIfPresent(file)?.isFile()
    ? 'is not a file'
    : isWithin(dir, file)
      ? undefined
      : `is outside ${dir}`
  if (!problem) return relative(dir, file)
  throw new SitectlError(`${typed} ${problem}.`, {
    code: 'ComposeFileMissing',
    advice: ["Run sitectl init in the project's top folder, and give --file a Compose file below it."],
  })
}

function withoutDefault(dir: string, paths: string[]): string[] | undefined {
  const found = BASE_NAMES.find((name) => existsSync(join(dir, name)))
  return paths.length === 1 && paths[0] === found ? undefined : paths
}

/** An example of the override file is an option, unless the site cannot be reached without it. */
export function overrideToCopy(dir: string): { path: string; example: string } | undefined {
  if (OVERRIDE_NAMES.some((name) => existsSync(join(dir, name)))) return undefined
  return OVERRIDE_NAMES.flatMap((path) => {
    const example = findExample(join(dir, path))
    const services = Object.values((example && readCandidate(dir, relative(dir, example))?.services) || {})
    return example && services.some(({ publishes }) => publishes) ? [{ path, example: relative(dir, example) }] : []
  })[0]
}

function initCommand(files: string[]): string {
  return commandText(['sitectl', 'init', ...files.flatMap((file) => ['--file', file])])
}
