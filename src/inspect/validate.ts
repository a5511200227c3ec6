import { composeFiles } from '../compose/files.js'
import { remedyFor } from '../compose/load.js'
import { imageName, type Model } from '../compose/model.js'
import { withEngine } from '../docker/engine.js'
import { repositoryOf } from '../docker/image-reference.js'
import { type InspectedImage, inspectImages } from '../docker/images.js'
import { hasErrorCode, SitectlError } from '../lib/errors.js'
import { unique } from '../lib/lists.js'
import { loadSite, type Site } from '../site/site.js'
import type { Checkout } from '../state/checkout.js'
import { readDeclared } from './declared.js'
import type { Finding, Remark, Rule } from './finding.js'
import { definitionLocator, placeInCompose, readSources } from './places.js'
import { databaseNotAwaited, rootCredentials } from './rules/databases.js'
import {
  missingCopySource,
  unknownService,
  unknownVolume,
  upNotDetached,
  waitWithOneShots,
} from './rules/definition.js'
import {
  dependencyCycle,
  healthcheckLeftToImage,
  inactiveDependency,
  missingHealthcheck,
  uncheckedHealthNote,
} from './rules/dependencies.js'
import { missingFile, scriptWithCrlf, secretNotIgnored, secretUnreadable, userLeftToImage } from './rules/files.js'
import { invalidImage, obsoleteVersion, swarmOnly, unpinnedImage } from './rules/services.js'

const RULES: Rule[] = [
  dependencyCycle,
  inactiveDependency,
  missingHealthcheck,
  invalidImage,
  unknownService,
  unknownVolume,
  upNotDetached,
  waitWithOneShots,
  unpinnedImage,
  rootCredentials,
  databaseNotAwaited,
  missingFile,
  secretNotIgnored,
  secretUnreadable,
  scriptWithCrlf,
  swarmOnly,
]

/** What `validate --json` prints. */
export interface Validation {
  findings: Finding[]
  /** What could not be checked, or was checked in another way. */
  notes: string[]
}

export async function validate(checkout: Checkout): Promise<Validation> {
  const site = await loadSite(checkout).catch((error: unknown) =>
    hasErrorCode(error, 'FileInvalid') && error instanceof SitectlError ? error : Promise.reject(error),
  )
  if (!(site instanceof SitectlError)) return validateSite(site)
  // Without the definition, a file that is missing cannot be told from one that init will make.
  const finding = { severity: 'error', rule: 'definition-invalid', path: '', place: null } as const
  return {
    findings: [{ ...finding, message: site.message, fix: site.advice.join(' ') || 'Correct the file at that place.' }],
    notes: ['Nothing else is checked until the definition loads.'],
  }
}

async function validateSite(site: Site): Promise<Validation> {
  const { target, model, whole = model, complaint, notes } = await readDeclared(site, { whole: true })
  const sources = readSources(target.dir, composeFiles(target).loaded)
  const local = model && (await localImages(target, model))
  const subject = model && whole && local && { site, env: target.env, model, whole, images: local.images }
  const found = subject ? (await Promise.all(RULES.map((rule) => rule(subject)))).flat() : []
  const remarks = [...rejection(complaint, found), ...missingCopySource(site), ...found, ...obsoleteVersion(sources)]

  const locate = definitionLocator(site)
  const findings = remarks.map(({ severity, rule, at, inDefinition, place: given, message, fix }): Finding => {
    const [keys, place] = inDefinition ? locate(at) : [at, given ?? placeInCompose(sources, at)]
    return { severity, rule, path: pathText(keys), place, message, fix }
  })
  return {
    findings: findings.sort((a, b) => a.severity.localeCompare(b.severity)),
    notes: [...notes, ...(local?.notes ?? [])],
  }
}

/** Asks the daemon only if a rule needs an image, and goes on without it. */
async function localImages(
  target: Checkout,
  model: Model,
): Promise<{ images: Map<string, InspectedImage>; notes: string[] }> {
  const forHealth = healthcheckLeftToImage(model)
  const services = unique([...forHealth, ...userLeftToImage(model)])
  if (services.length === 0) return { images: new Map(), notes: [] }
  const nameOf = (service: string): string => imageName(model, service, target.env)
  return withEngine(target, async (engine) => {
    const found = await inspectImages(engine, unique(services.map(nameOf)).filter(repositoryOf))
    const images = new Map(
      services.flatMap((service) => {
        const image = found.get(nameOf(service))
        return image ? [[service, image] as const] : []
      }),
    )
    const absent = forHealth.filter((service) => !images.has(service))
    return { images, notes: uncheckedHealthNote(absent, 'it is not on this machine yet') }
  }).catch((error: unknown) => {
    if (!hasErrorCode(error, 'DaemonUnreachable', 'DaemonPermissionDenied')) throw error
    return { images: new Map(), notes: ['Not checked: the healthchecks and users of images, since no daemon answers.'] }
  })
}

/** Compose's own words, unless a rule has said the same more helpfully. */
function rejection(complaint: string | undefined, others: Remark[]): Remark[] {
  if (complaint === undefined) return []
  const [, from, to] = /service "([^"]+)" depends on undefined service "?([^":\s]+)/.exec(complaint) ?? []
  const saysTheSame = ({ rule, at }: Remark): boolean =>
    (rule === 'dependency-cycle' && complaint.includes('dependency cycle')) ||
    (rule === 'inactive-dependency' && at[1] === from && at[3] === to)
  if (others.some(saysTheSame)) return []
  const service = /service "([^"]+)"/.exec(complaint)?.[1]
  const keys = /\b(?:services|volumes|networks|secrets|configs)(?:\.(?!ya?ml\b)[\w-]+)+/.exec(complaint)?.[0].split('.')
  const fix = remedyFor(complaint) ?? 'Correct what Compose names, then check again: it stops at its first complaint.'
  const at = keys ?? (service ? ['services', service] : [])
  return [{ severity: 'error', rule: 'compose-invalid', at, message: complaint, fix }]
}

function pathText(keys: Remark['at']): string {
  return keys.map((key, index) => (typeof key === 'number' ? `[${key}]` : index > 0 ? `.${key}` : key)).join('')
}
