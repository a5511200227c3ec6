import type { Model } from '../compose/model.js'
import { folderName } from '../compose/project.js'
import { abridge, commandText } from '../lib/text.js'
import { unappliedVolumes } from '../site/data/changed-volumes.js'
import { databasesOf } from '../site/data/databases.js'
import { servicesMounting } from '../site/data/mounting.js'
import { type DataStore, replacedName } from '../site/data/stores.js'
import type { SiteFacts } from '../site/facts.js'
import { volumesOf } from '../site/identity/neighbours.js'
import { blankOptions, optionsArtifact } from '../site/options.js'
import { claimsOf, readAllRecords } from '../state/record.js'
import type { Observation } from './observe/observe.js'
import type { StartSurvey } from './observe/start-survey.js'
import type { Run } from './run.js'
import type { Step } from './steps/step.js'

/** What the user should know about the site's identity and data, before it starts. Each is told once. */
export function tellOfTakeover(run: Run, facts: SiteFacts, survey: StartSurvey): void {
  const { reporter } = run
  const { identity, stored, live } = facts
  const { name, project } = identity
  const { record, former, damaged } = stored
  if (damaged) reporter.warn("This checkout's record is damaged, so init and the builds run again.")
  if (former && former.dir !== project.dir)
    reporter.note(`This checkout has moved from ${former.dir}, and keeps its data.`)
  if (former) tellOfPassedVariables(run, facts)
  if (identity.provisional || !identity.loaded?.model) return

  const volumesOfProject = (each: string | undefined): string[] =>
    live.volumes.filter((volume) => volume.project === each).map((volume) => volume.name)
  // Plain Compose may have run here under the new folder's name, unless that is a known site's.
  const isUnclaimed = (each: string): boolean =>
    !readAllRecords()
      .flatMap(claimsOf)
      .some((claim) => claim.name === each)
  const earlier = former && identity.keepsName ? [folderName(project.dir)].find(isUnclaimed) : record.project?.name
  const present = survey.stores.filter(({ kind, state }) => kind !== 'folder' && state === 'present')
  const inUse = new Set(present.filter((store) => store.inUse).map(({ source }) => source))
  const anonymous = present.filter((store) => store.kind === 'anonymous' && store.project === earlier).map(storeName)
  const left =
    earlier && earlier !== name ? [...volumesOfProject(earlier).filter((each) => !inUse.has(each)), ...anonymous] : []
  if (left.length > 0) {
    reporter.warn(
      `The project's name changed from "${earlier}" to "${name}". The earlier data is not gone: it is in ${left.join(', ')}. To return to it, set COMPOSE_PROJECT_NAME=${earlier}.`,
    )
  }

  tellOfEmptyDatabases(run, facts, survey, identity.loaded.model)

  const claimed = new Set(
    [record, ...survey.neighbours.map((each) => each.record)].flatMap(claimsOf).flatMap(volumesOf),
  )
  const unclaimed = present.filter((store) => store.inUse && !store.external && !claimed.has(store.source))
  const adopted = unclaimed.filter(({ kind }) => kind === 'volume').map(storeName)
  if (adopted.length > 0) reporter.note(`Adopting the existing data in ${abridge(adopted)}.`)
  for (const store of unclaimed.filter(({ kind, database }) => kind === 'anonymous' && database)) {
    const old = present.find((each) => each.name === store.name && each.project === name && !each.inUse)
    if (!old) continue
    const save = commandText(['sitectl', 'snapshot', 'save', 'earlier', '--only', replacedName(old)])
    reporter.warn(
      `Compose has given ${store.name} a new volume. The earlier data is not gone: it is in the volume ${old.source}. To return to it: ${save} && sitectl snapshot restore earlier`,
    )
  }
  for (const { kind, name: folder, state, inUse, source } of survey.stores) {
    if (kind === 'folder' && state === 'absent' && inUse && record.writers?.[source])
      reporter.warn(
        `The database's data in ${folder} is gone, so it starts empty. A snapshot may have it: sitectl snapshot list`,
      )
  }
}

/** A renamed volume or service gives a database new data without a word, as does a deleted volume. */
function tellOfEmptyDatabases({ reporter, site }: Run, facts: SiteFacts, survey: StartSurvey, model: Model): void {
  const { identity, live, stored } = facts
  const { stores, dropped } = survey
  const used = stores.filter((store) => store.database && store.inUse && !dropped.includes(store))
  const known = new Set(claimsOf(stored.record).flatMap(volumesOf))
  // Plain Compose may have made the new volume already.
  const added = used.filter(({ kind, source }) => kind === 'volume' && !known.has(source)).map(storeName)
  const isStoreless = (service: string): boolean =>
    !live.containers.some((each) => each.service === service) &&
    !stores.some((store) => store.database && servicesMounting(model, store, identity.project.dir).includes(service))
  const places = [...added, ...[...databasesOf(model).keys()].filter(isStoreless).map((each) => `of ${each}`)]
  const left = dropped.filter(({ source }) => known.has(source))
  if (left.length > 0 && places.length > 0) {
    const wayBack = left.some(({ mount }) => mount) ? 'give the service its earlier name' : 'mount that volume again'
    reporter.warn(
      `A database starts empty, in the new volume ${abridge(places)}. The earlier data is not gone: it is in ${abridge(left.map(storeName))}, which no service mounts now. To return to it, ${wayBack}.`,
    )
  }

  const empty = used.filter(({ state }) => state === 'absent').map(storeName)
  const kept = used.filter(({ state }) => state === 'present').map(storeName)
  if (site.definition.first_start?.length && !stored.record.firstStartDue && empty.length > 0 && kept.length > 0)
    reporter.warn(
      `A database starts empty in ${abridge(empty)}. first_start does not run, since ${abridge(kept)} has data.`,
    )
}

export function tellOfPassedVariables({ reporter }: Run, { identity }: SiteFacts): void {
  const passed = identity.applied?.passed ?? []
  if (passed.length === 0 || identity.provisional) return
  reporter.warn(
    `No untracked file can hold ${abridge(passed)} here. Before you use plain docker compose, run: eval "$(sitectl env)"`,
  )
}

/** Without a record of an edited copy's keys, those that it lacks may have been removed on purpose. */
export function tellOfUndecidedKeys({ reporter }: Run, { live }: Observation): void {
  for (const { path, copy_from, exampleKeys } of live.artifacts) {
    const keys = exampleKeys?.undecided ?? []
    if (keys.length > 0)
      reporter.note(`${copy_from} has ${abridge(keys, 20)}, and ${path} does not. Add any that you need.`)
  }
}

/** A clone is not asked for the options. */
export function tellOfBlankOptions({ reporter, site: { checkout, definition } }: Run): void {
  const { path } = optionsArtifact(definition)
  const keys = blankOptions(checkout, definition)
  if (keys.length > 0)
    reporter.warn(`The plugin requires a value for ${abridge(keys)}. Set it in ${path}, then run: sitectl up`)
}

export function tellOfUnappliedVolumes({ reporter }: Run, facts: SiteFacts): void {
  for (const name of unappliedVolumes(facts)) {
    const apply = `sitectl compose down && ${commandText(['docker', 'volume', 'rm', name])}`
    reporter.warn(
      `The changed definition of the volume ${name} is not applied, since that deletes its data. To apply it: ${apply}`,
    )
  }
}

/** Such a file may be optional, so it is only named. */
export async function tellOfMissingFiles({ reporter }: Run, observation: Observation, steps: Step[]): Promise<void> {
  const { missingFilesAtStart } = await import('./mount-folders.js')
  for (const { path, services } of await missingFilesAtStart(observation, steps)) {
    reporter.warn(`The file ${path} is missing, so an empty folder takes its place in ${abridge(services)}.`)
  }
}

function storeName({ kind, name, source }: DataStore): string {
  return kind === 'anonymous' ? name : source
}
