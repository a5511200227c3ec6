import type { Complaint } from '../compose/complaints.js'
import { imageName, type Model } from '../compose/model.js'
import type { ComposeProject } from '../compose/project.js'
import { withEngine } from '../docker/engine.js'
import { repositoryOf } from '../docker/image-reference.js'
import { inspectImages } from '../docker/images.js'
import { listNetworks, listVolumes } from '../docker/resources.js'
import { hasErrorCode, SitectlError } from '../lib/errors.js'
import { unique } from '../lib/lists.js'
import { refreshOwnValues } from '../site/identity/identify.js'
import { loadSite, type Site } from '../site/site.js'
import type { Checkout } from '../state/checkout.js'
import { readPreviewed } from './declared.js'
import { externalsOf } from './externals.js'
import type { Finding, Rule, RuleResult, Subject } from './finding.js'
import { definitionLocator, placeInCompose, readSources } from './places.js'
import { emptySubmodule, missingDockerfile, missingEnvFile, missingExternal, missingFile } from './rules/checkout.js'
import { databaseNotAwaited, rootCredentials } from './rules/databases.js'
import {
  listedTwice,
  missingComposeFile,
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
import { scriptWithCrlf, secretNotIgnored, secretUnreadable, userLeftToImage } from './rules/files.js'
import { invalidImage, obsoleteVersion, swarmOnly, unpinnedImage } from './rules/services.js'
import {
  blankDatabasePassword,
  localAddress,
  missingValue,
  placeholderInCopy,
  quotedDefault,
  requiredVariable,
} from './rules/settings.js'
import { incompleteStack, portUsedTwice, setupStep } from './rules/setup.js'

const RULES: Rule[] = [
  dependencyCycle,
  inactiveDependency,
  missingHealthcheck,
  invalidImage,
  unknownService,
  unknownVolume,
  listedTwice,
  upNotDetached,
  waitWithOneShots,
  emptySubmodule,
  missingEnvFile,
  missingFile,
  missingDockerfile,
  missingExternal,
  missingValue,
  placeholderInCopy,
  blankDatabasePassword,
  quotedDefault,
  localAddress,
  incompleteStack,
  portUsedTwice,
  setupStep,
  unpinnedImage,
  rootCredentials,
  databaseNotAwaited,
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
  if (!(site instanceof SitectlError)) {
    await refreshOwnValues(site.checkout)
    return validateSite(site)
  }
  // Without the definition, a file that is missing cannot be told from one that init will make.
  const finding = { severity: 'error', rule: 'definition-invalid', path: '', place: null } as const
  return {
    findings: [{ ...finding, message: site.message, fix: site.advice.join(' ') || 'Correct the file at that place.' }],
    notes: ['Nothing else is checked until the definition loads.'],
  }
}

/** What will still stop a site, as far as its files tell. */
export async function remainingSteps(site: Site): Promise<Finding[]> {
  const { findings } = await validateSite(site, { asksDaemon: false })
  return findings.filter(({ severity, kind }) => severity === 'error' || kind === 'step')
}

async function validateSite(site: Site, { asksDaemon = true } = {}): Promise<Validation> {
  const { project, model, whole = model, complaint, notes, preview } = await readPreviewed(site)
  const sources = readSources(project.dir, project.files.loaded)
  const local = model && asksDaemon ? await askDaemon(project, model) : undefined
  const facts = { site, env: project.settings, preview, images: local?.images ?? new Map(), existing: local?.existing }
  const found = model && whole ? (await Promise.all(RULES.map((rule) => rule({ ...facts, model, whole })))).flat() : []
  const absent = missingComposeFile(site)
  const refusal = absent.length > 0 ? absent : rejection(complaint, found)
  const results = [
    ...refusal,
    ...requiredVariable(preview, site),
    ...missingCopySource(site),
    ...found,
    ...obsoleteVersion(sources),
  ]

  const locate = definitionLocator(site)
  const findings = results.map(({ severity, rule, kind, at, inDefinition, place: given, message, fix }): Finding => {
    const [keys, place] = inDefinition ? locate(at) : [at, given ?? placeInCompose(sources, at)]
    return { severity, rule, kind, path: pathText(keys), place, message, fix }
  })
  return {
    findings: findings.sort((a, b) => a.severity.localeCompare(b.severity)),
    notes: [...notes, ...(local?.notes ?? [])],
  }
}

/** Asks the daemon only if a rule needs it, and goes on without it. */
async function askDaemon(
  project: ComposeProject,
  model: Model,
): Promise<Pick<Subject, 'images' | 'existing'> & { notes: string[] }> {
  const forHealth = healthcheckLeftToImage(model)
  const services = unique([...forHealth, ...userLeftToImage(model)])
  const hasExternals = externalsOf(model).length > 0
  if (services.length === 0 && !hasExternals) return { images: new Map(), notes: [] }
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
    const [volumes, networks] = hasExternals ? await Promise.all([listVolumes(engine), listNetworks(engine)]) : []
    const existing = volumes && networks && { volume: volumes.map(({ name }) => name), network: [...networks].flat() }
    return { images, existing, notes: uncheckedHealthNote(absent, 'it is not on this machine yet') }
  }).catch((error: unknown) => {
    if (!hasErrorCode(error, 'DaemonUnreachable', 'DaemonPermissionDenied')) throw error
    const unchecked = [
      ...(services.length > 0 ? ['the healthchecks and users of images'] : []),
      ...(hasExternals ? ['whether the external volumes and networks exist'] : []),
    ]
    return { images: new Map(), notes: [`Not checked: ${unchecked.join(', and ')}, since no daemon answers.`] }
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
