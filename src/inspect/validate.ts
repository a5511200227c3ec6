import type { Complaint } from '../compose/complaints.js'
import { imageName, type Model } from '../compose/model.js'
import type { ComposeProject } from '../compose/project.js'
import { withEngine } from '../docker/engine.js'
import { repositoryOf } from '../docker/image-reference.js'
import { type InspectedImage, inspectImages } from '../docker/images.js'
import { hasErrorCode, SitectlError } from '../lib/errors.js'
import { unique } from '../lib/lists.js'
import { loadSite, type Site } from '../site/site.js'
import type { Checkout } from '../state/checkout.js'
import { readDeclared } from './declared.js'
import type { Finding, Rule, RuleResult } from './finding.js'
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
  const { project, model, whole = model, complaint, notes } = await readDeclared(site, { whole: true })
  const sources = readSources(project.dir, project.files.loaded)
  const local = model && (await localImages(project, model))
  const subject = model && whole && local && { site, env: project.settings, model, whole, images: local.images }
  const found = subject ? (await Promise.all(RULES.map((rule) => rule(subject)))).flat() : []
  const results = [...rejection(complaint, found), ...missingCopySource(site), ...found, ...obsoleteVersion(sources)]

  const locate = definitionLocator(site)
  const findings = results.map(({ severity, rule, at, inDefinition, place: given, message, fix }): Finding => {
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
  project: ComposeProject,
  model: Model,
): Promise<{ images: Map<string, InspectedImage>; notes: string[] }> {
  const forHealth = healthcheckLeftToImage(model)
  const services = unique([...forHealth, ...userLeftToImage(model)])
  if (services.length === 0) return { images: new Map(), notes: [] }
  const nameOf = (service: string): string => imageName(model, service, project.settings)
  return withEngine(project, async (engine) => {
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
function rejection(complaint: Complaint | undefined, others: RuleResult[]): RuleResult[] {
  if (!complaint) return []
  const { from, to } = complaint.undefinedDependency ?? {}
  const saysTheSame = ({ rule, at }: RuleResult): boolean =>
    (rule === 'dependency-cycle' && complaint.hasCycle) ||
    (rule === 'inactive-dependency' && at[1] === from && at[3] === to)
  if (others.some(saysTheSame)) return []
  const fix = complaint.remedy ?? 'Correct what Compose names, then check again: it stops at its first complaint.'
  return [{ severity: 'error', rule: 'compose-invalid', at: complaint.keys, message: complaint.reason, fix }]
}

function pathText(keys: RuleResult['at']): string {
  return keys.map((key, index) => (typeof key === 'number' ? `[${key}]` : index > 0 ? `.${key}` : key)).join('')
}
