import { basename, join } from 'node:path'
import { Document, isMap, isScalar, visit } from 'yaml'
import { readEnvFiles } from '../../compose/env-file.js'
import { hostMounts, mountSources } from '../../compose/model.js'
import { isWithin } from '../../lib/files.js'
import { unique } from '../../lib/lists.js'
import { abridge, holdsSecret } from '../../lib/text.js'
import type { InitArtifact } from '../../plugins/artifact-schema.js'
import type { CreateDefinition } from '../../plugins/schema.js'
import { oneShotsOf } from '../../site/health/health.js'
import { isLikelyOneShot, isPasswordLike, isUidMarker } from './guesses.js'
import { proposeInputs } from './inputs.js'
import type { Survey, UsedFile } from './survey.js'

export interface Proposal {
  definition: CreateDefinition
  /** What only the user can supply or decide. */
  todo: string[]
}

const COMMENTS: Record<string, string> = {
  init_artifacts: 'Written when missing, and deleted by `sitectl compose clean`. List only what can be made again.',
  init_volumes: 'The data of the site. `sitectl compose reconcile --reset-init` deletes these.',
  images: 'OnChange rebuilds when a file of the build changes, or with `inputs` only one of those.',
  one_shots: 'Guessed from their names: services that do a job and exit. Take out any that keeps running.',
}

export function propose(survey: Survey): Proposal {
  const { model, active, files } = survey
  const services = Object.entries(model.services)
  const running = services.filter(([name]) => active.includes(name))
  const awaited = oneShotsOf({ ...model, services: Object.fromEntries(running) })
  const volumes = unique(running.flatMap(([, service]) => mountSources(service, 'volume')))
  const artifacts = files.flatMap(artifactFor)
  const lists = {
    init_artifacts: artifacts,
    init_volumes: volumes
      .filter((key) => model.volumes?.[key] && !model.volumes[key].external)
      .map((name) => ({ name })),
    images: services
      .filter(([, { build }]) => build)
      .map(([service, config]) => {
        const inputs = proposeInputs(survey.dir, config)
        return { service, build_policy: 'OnChange' as const, ...(inputs && { inputs }) }
      }),
    one_shots: running
      .filter(([name, service]) => !awaited.includes(name) && isLikelyOneShot(name, service))
      .map(([name]) => name),
  }
  const definition = {
    name: 'default',
    ...Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length > 0)),
  }
  return { definition, todo: todoFor(survey, artifacts) }
}

export function proposalText({ definition, todo }: Proposal): string {
  const document = new Document({ create_definitions: [definition] })
  document.commentBefore = ' What `sitectl compose up` sees to before it starts this site.'
  visit(document, {
    Pair(_, { key }) {
      const comment = isScalar(key) && COMMENTS[String(key.value)]
      if (comment) key.commentBefore = ` ${comment}`
    },
    Map(_, map, path) {
      map.flow = path.filter(isMap).length >= 2
    },
  })
  if (todo.length > 0)
    document.comment = [' Left to you:', ...todo.map((item) => ` - ${item.replace(/\s/g, ' ')}`)].join('\n')
  return document.toString({ lineWidth: 0 })
}

/** Only what can be made again is declared, since `clean` deletes what is declared. */
function artifactFor(file: UsedFile): InitArtifact[] {
  const { path, use, required, exists, tracked, example } = file
  if (tracked || (use === 'secret' && exists)) return []
  if (use === 'secret') {
    if (isUidMarker(basename(path))) return [{ path, value_from: 'HostUID' }]
    return isPassword(file) ? [{ path, value_from: 'RandomSecret' }] : []
  }
  const optional = use === 'env' && !required && path !== '.env'
  return example && !optional ? [{ path, copy_from: example }] : []
}

function isPassword({ use, path, secretName = '' }: UsedFile): boolean {
  return use === 'secret' && isPasswordLike(secretName, basename(path))
}

function todoFor(survey: Survey, artifacts: InitArtifact[]): string[] {
  const { model, files, shellSettings, complaint } = survey
  const undeclared = files.filter((file) => file.required && !artifacts.some(({ path }) => path === file.path))
  const unmade = undeclared.filter(({ exists }) => !exists)
  const ownPasswords = undeclared.filter((file) => file.exists && !file.tracked && isPassword(file))
  const variables = complaint?.requiredVariables ?? []
  const unexplained = variables.length === 0 && complaint?.missingEnvFiles.length === 0
  const onlyIf = (condition: unknown, item: string): string[] => (condition ? [item] : [])
  return [
    ...unmade.map(({ path, use, example }) => {
      const why = use === 'secret' ? 'a random value may not do for it' : 'it has no example file of its own'
      return `Supply ${path}${example ? ` (see ${example})` : ''}: ${why}.`
    }),
    ...variables.map((name) => `Set ${name} in .env: the Compose file requires it.`),
    ...files.flatMap(({ path, use, exists, example }) => {
      if (use !== 'env' || exists || !example || !artifacts.some((each) => each.path === path)) return []
      const names = Object.keys(readEnvFiles([join(survey.dir, example)], {})).filter(holdsSecret)
      return onlyIf(
        names.length > 0,
        `${path} gets the example's ${abridge(names, 3)}. For values of your own, copy and edit it before the first start.`,
      )
    }),
    ...shellSettings.map((name) => `Put ${name} into .env or a context: only this shell has it.`),
    ...onlyIf(unexplained, 'Compose does not load the project yet; see why with: sitectl compose config --quiet'),
    ...onlyIf(
      complaint && Object.keys(model.services).length === 0,
      'The services cannot be read yet, so volumes and images are inferred on each run, and no one-shot is listed.',
    ),
    ...onlyIf(
      ownPasswords.length > 0,
      `A fresh clone will lack ${abridge(ownPasswords.map(({ path }) => path))}. To have them generated there, list them under init_artifacts with value_from: RandomSecret.`,
    ),
    ...initServiceHint(survey, unmade),
  ]
}

/** Only a hint: were the guess wrong, clean would delete files that the user had supplied. */
function initServiceHint({ dir, model, active }: Survey, unmade: UsedFile[]): string[] {
  const [name, service] =
    Object.entries(model.services).find(
      ([name, service]) => !active.includes(name) && /^(init|setup)$/.test(name) && isLikelyOneShot(name, service),
    ) ?? []
  if (!name || !service) return []
  // A mount of the whole checkout says nothing of what the service writes.
  const written = hostMounts(model, service).filter(({ path, readOnly }) => !readOnly && !isWithin(path, dir))
  const makes = unmade
    .map(({ path }) => path)
    .filter((file) => written.some(({ path }) => isWithin(path, join(dir, file))))
  const job = makes.length > 0 ? `makes ${abridge(makes)}, list them under init_artifacts and` : 'prepares the site,'
  return [`If the service ${name} ${job} add: docker_compose_init: [docker compose run --rm ${name}]`]
}
