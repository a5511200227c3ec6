import { join } from 'node:path'
import { type Model, mountedVolumeKeys } from '../../compose/model.js'
import { envKeysIn, serverKindOf } from '../../inspect/env-keys.js'
import { groupBy, unique } from '../../lib/lists.js'
import { abridge, commandText, holdsSecret } from '../../lib/text.js'
import { generatedKeysOf, type InitArtifact } from '../../plugins/artifact-schema.js'
import type { CreateDefinition, ImageDefinition } from '../../plugins/schema.js'
import { databasesOf } from '../../site/data/databases.js'
import { oneShotsOf } from '../../site/health/health.js'
import { isPassword, proposeArtifacts, proposeCertificates } from './artifacts.js'
import { proposeDbCommand } from './db-command.js'
import { canExit, isLikelyJob } from './guesses.js'
import { proposeInputs } from './inputs.js'
import { proposeSetUp, uidFileCommand } from './set-up.js'
import { isCopied, isEnvFile, type Survey } from './survey.js'

/** A service that was taken for a job may never end. */
const GUESS_SECONDS = 600

export interface Proposal {
  definition: CreateDefinition
  /** Files that the definition's commands make, and that git and builds should not see. */
  madeByCommands: string[]
  /** Worth knowing, but the site starts without them. */
  notes: string[]
}

export function propose(survey: Survey): Proposal {
  const { model, files } = survey
  const written = proposeArtifacts(survey)
  const missing = files.filter(
    ({ path, required, exists }) => required && !exists && !written.some((each) => each.path === path),
  )
  const setUp = proposeSetUp(
    survey,
    written,
    missing.filter((file) => !isEnvFile(file)),
  )
  const artifacts = [...written, ...proposeCertificates(missing.filter((file) => !setUp.makes.includes(file)))]
  // A missing env file leads to the init commands only as long as the artifacts are inferred.
  const [uidFile] = artifacts.length > 0 ? [] : missing.filter((file) => uidFileCommand(survey, file))
  const db = proposeDbCommand(model)
  const fields: Omit<CreateDefinition, 'name'> = {
    init_artifacts: artifacts,
    docker_compose_init: [...(uidFile ? [uidFileCommand(survey, uidFile) ?? ''] : []), ...setUp.init],
    init_volumes: mountedVolumeKeys(model)
      .filter((key) => model.volumes?.[key] && !model.volumes[key].external)
      .map((name) => ({ name })),
    images: proposeImages(survey),
    may_exit: servicesThatMayExit(survey),
    first_start: setUp.firstStart,
    command_timeout: [...setUp.init, ...setUp.firstStart].some((each) => /\bcompose\b/.test(commandText(each)))
      ? GUESS_SECONDS
      : undefined,
    ready_message: setUp.readyMessage,
    commands: db && { db },
  }
  const given = Object.entries(fields).filter(([, value]) => value && !(Array.isArray(value) && value.length === 0))
  return {
    definition: { name: 'default', ...Object.fromEntries(given) },
    madeByCommands: unique([...setUp.makes, ...(uidFile ? [uidFile] : [])].map(({ path }) => path)),
    notes: [...secretNotes(survey, artifacts), ...setUp.notes],
  }
}

/** One entry for each image. An active service stands for the others that build the same. */
function proposeImages({ dir, model, whole }: Survey): ImageDefinition[] {
  const built = Object.entries({ ...model.services, ...whole.services }).filter(([, { build }]) => build)
  const groups = groupBy(built, ([name, { image, build }]) => (image ? JSON.stringify([image, build]) : name))
  return [...groups.values()].flatMap((group): ImageDefinition[] => {
    const [service] = group[0] ?? []
    const each = group.map(([, config]) => proposeInputs(dir, config))
    const inputs = each.every((globs) => globs !== undefined) ? unique(each.flat()).sort() : undefined
    return service ? [{ service, build_policy: 'OnChange', ...(inputs && { inputs }) }] : []
  })
}

/** Unlike a wrong entry in one_shots, a wrong one here never makes a start wait. */
function servicesThatMayExit({ model, whole }: Survey): string[] {
  const [oneShots, databases] = [oneShotsOf(model), databasesOf(model)]
  const isServer = (name: string): boolean =>
    databases.has(name) || (/^[a-z]+$/.test(name) && Boolean(serverKindOf(name)))
  return Object.entries({ ...model.services, ...whole.services }).flatMap(([name, service]) => {
    const conditions = conditionsOn(model, name)
    if (oneShots.includes(name) || conditions.includes('service_healthy')) return []
    const isGuessed = Object.hasOwn(model.services, name) && canExit(service) && !isServer(name)
    return conditions.includes('service_completed_successfully') || isGuessed || isLikelyJob(name, service)
      ? [name]
      : []
  })
}

function conditionsOn({ services }: Model, name: string): string[] {
  return Object.values(services).flatMap(({ depends_on }) => depends_on?.[name]?.condition ?? [])
}

function secretNotes({ dir, files }: Survey, artifacts: InitArtifact[]): string[] {
  const generated = artifacts.flatMap(generatedKeysOf).map(({ key }) => key)
  const copies = files.filter((file) => isCopied(file) && isEnvFile(file) && !file.exists)
  const own = files.filter((file) => file.exists && !file.tracked && isPassword(file)).map(({ path }) => path)
  return [
    ...copies.flatMap(({ path, example = '' }) => {
      const kept = envKeysIn(join(dir, example)).filter(
        ({ key, value }) => holdsSecret(key) && !generated.includes(key) && !/^(true|false)$/i.test(value),
      )
      const names = (blank: boolean): string =>
        abridge(
          kept.filter(({ value }) => (value === '') === blank).map(({ key }) => key),
          6,
        )
      return [
        ...(names(false)
          ? [
              `${path} gets the example's ${names(false)}. For values of your own, copy and edit it before the first start.`,
            ]
          : []),
        ...(names(true) ? [`${path} leaves ${names(true)} blank, for you to set.`] : []),
      ]
    }),
    ...(own.length > 0
      ? [
          `A fresh clone will lack ${abridge(own)}. To have them generated there, list them under init_artifacts with value_from: RandomSecret.`,
        ]
      : []),
  ]
}
