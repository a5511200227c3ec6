import { relative, resolve } from 'node:path'
import { composeSettings, envFiles } from '../compose/files.js'
import { loadModel, type OldResult } from '../compose/load.js'
import type { Model, Service } from '../compose/model.js'
import { checkCompose } from '../compose/version.js'
import { hasErrorCode } from '../lib/errors.js'
import { statIfPresent } from '../lib/files.js'
import { linesOf } from '../lib/text.js'
import { awaitsEnvFile, checkComposeFileExists, checkInitCanMend } from '../reconcile/observe/pending-model.js'
import { type Artifact, observeDeclaredArtifacts, observeInferredArtifacts } from '../site/artifacts/artifacts.js'
import type { Site } from '../site/site.js'
import type { Checkout } from '../state/checkout.js'

const UNRESOLVED = 'Init has yet to make a file that Compose needs, so the model lacks some values.'
const UNREADABLE = 'The Compose files cannot be read until init has run.'

/** What the Compose files declare, as far as that can be known without a daemon and before init has run. */
export interface Declared {
  /** The checkout, with examples in the place of env files that init will copy. */
  target: Checkout
  /** The active services. Absent when Compose cannot read the files at all. */
  model: Model | undefined
  /** The services of every profile, and unused resources too, if that was asked for. */
  whole: Model | undefined
  /** Why Compose rejects the project, unless init will mend it. */
  complaint: string | undefined
  notes: string[]
}

export async function readDeclared(site: Site, { whole: wantsWhole = false } = {}): Promise<Declared> {
  const artifacts = observeDeclaredArtifacts(site.checkout.dir, site.definition.init_artifacts ?? [])
  const { target, notes } = withExampleEnvFiles(site.checkout, artifacts)
  const nothing = { target, model: undefined, whole: undefined, complaint: undefined, notes }
  if (!checkComposeFileExists(target, artifacts)) return { ...nothing, notes: [...notes, UNREADABLE] }

  // Until init has made the env file, a model that does load has blanks for its variables.
  const blank = awaitsEnvFile(target, artifacts)
  const loadLeniently = (): Promise<OldResult> => loadModel(target, { allProfiles: true, lenient: true })
  const [strict, early] = await Promise.all([loadModel(target), wantsWhole && !blank ? loadLeniently() : undefined])
  if (!blank && strict.model && (!early || early.model)) return { ...nothing, model: strict.model, whole: early?.model }

  const [lenient, withoutEnvFiles, raw, mendable] = await Promise.all([
    blank ? undefined : (early ?? loadLeniently()),
    blank ? undefined : loadModel(target, { allProfiles: true, lenient: true, skipEnvFiles: true }),
    loadModel(target, { raw: true }),
    strict.model ? false : initCanMend(site, target, strict.complaint, artifacts),
  ])
  const whole = lenient?.model ?? withoutEnvFiles?.model ?? (raw.model && fromRaw(raw.model))
  return {
    target,
    model: (blank ? undefined : strict.model) ?? (whole && activePart(whole, target)),
    whole,
    complaint: strict.model || mendable ? undefined : withoutWarnings(strict.complaint),
    notes: blank || mendable ? [...notes, whole ? UNRESOLVED : UNREADABLE] : notes,
  }
}

function withExampleEnvFiles(checkout: Checkout, artifacts: Artifact[]): Pick<Declared, 'target' | 'notes'> {
  const { dir } = checkout
  const files = envFiles(checkout)
  const copies = artifacts.filter(
    ({ fault, file, copy_from }) =>
      fault && copy_from && files.includes(file) && statIfPresent(resolve(dir, copy_from))?.isFile(),
  )
  if (copies.length === 0) return { target: checkout, notes: [] }
  const names = files.map((file) => copies.find((copy) => copy.file === file)?.copy_from ?? relative(dir, file))
  return {
    target: { ...checkout, env: { ...checkout.env, COMPOSE_ENV_FILES: names.join(',') } },
    notes: copies.map(({ path, fault, copy_from }) => `${path} ${fault}, so ${copy_from} is read in its place.`),
  }
}

/** Whether a missing artifact explains Compose's complaint. */
async function initCanMend(
  { definition }: Site,
  target: Checkout,
  complaint: string,
  declared: Artifact[],
): Promise<boolean> {
  // An inferred file is only ever made by an init command.
  const infers = !definition.init_artifacts && definition.docker_compose_init
  const artifacts = infers ? observeInferredArtifacts(target.dir, { complaint }) : declared
  if (!artifacts.some(({ fault }) => fault)) return checkCompose(target).then(() => false)
  return checkInitCanMend(target, complaint, artifacts).then(
    () => true,
    (error: unknown) => (hasErrorCode(error, 'ComposeInvalid') ? false : Promise.reject(error)),
  )
}

function activePart(whole: Model, target: Checkout): Model {
  const chosen = (composeSettings(target).COMPOSE_PROFILES ?? '').split(',').map((name) => name.trim())
  const isActive = ({ profiles = [] }: Service): boolean =>
    profiles.length === 0 || chosen.includes('*') || profiles.some((name) => chosen.includes(name))
  return { ...whole, services: Object.fromEntries(Object.entries(whole.services).filter(([, each]) => isActive(each))) }
}

/** The raw model leaves an environment in the form in which it was typed. */
function fromRaw(model: Model): Model {
  const pairOf = (text: string): [string, string | null] => [text.replace(/=.*/s, ''), /=(.*)/s.exec(text)?.[1] ?? null]
  const services = Object.entries(model.services).map(([name, service]) => {
    const typed: unknown = service.environment
    return [name, Array.isArray(typed) ? { ...service, environment: Object.fromEntries(typed.map(pairOf)) } : service]
  })
  return { ...model, services: Object.fromEntries(services) }
}

/** That variables are unset stays, since it is often the cause. */
function withoutWarnings(complaint: string): string {
  return linesOf(complaint)
    .filter((line) => !/^warning: (?!No value is set)/.test(line))
    .join('\n')
}
