import { basename } from 'node:path'
import { Document, isMap, isScalar, visit } from 'yaml'
import { mountSources } from '../docker/model.js'
import type { CreateDefinition, InitArtifact } from '../plugins/schema.js'
import { oneShotsOf } from '../reconcile/health.js'
import { unique } from '../text.js'
import { isLikelyOneShot, isPasswordLike } from './guesses.js'
import type { Survey, UsedFile } from './survey.js'

export interface Proposal {
  definition: CreateDefinition
  /** What only the user can supply or decide. */
  todo: string[]
}

const COMMENTS: Record<string, string> = {
  init_artifacts: 'Written when missing, and deleted by `sitectl compose clean`. List only what can be made again.',
  init_volumes: 'The data of the site. `sitectl compose reconcile --reset-init` deletes these.',
  images: 'OnChange rebuilds when a file of the build changes. IfNotPresent watches only the Dockerfile.',
  one_shots: 'Guessed from their names: services that do a job and exit. Take out any that keeps running.',
}

export function propose(survey: Survey): Proposal {
  const { model, active, files } = survey
  const services = Object.entries(model.services)
  const running = services.filter(([name]) => active.includes(name))
  const awaited = oneShotsOf({ ...model, services: Object.fromEntries(running) })
  const volumes = unique(running.flatMap(([, service]) => mountSources(service, 'volume')))
  const lists = {
    init_artifacts: files.flatMap(artifactFor),
    init_volumes: volumes
      .filter((key) => model.volumes?.[key] && !model.volumes[key].external)
      .map((name) => ({ name })),
    images: services
      .filter(([, { build }]) => build)
      .map(([service]) => ({ service, build_policy: 'OnChange' as const })),
    one_shots: running
      .filter(([name, service]) => !awaited.includes(name) && isLikelyOneShot(name, service))
      .map(([name]) => name),
  }
  const definition = {
    name: 'default',
    ...Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length > 0)),
  }
  return { definition, todo: todoFor(survey) }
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
function artifactFor({ path, use, required, exists, tracked, example, secretName = '' }: UsedFile): InitArtifact[] {
  if (tracked) return []
  if (use === 'secret')
    return !exists && isPasswordLike(secretName, basename(path)) ? [{ path, value_from: 'RandomSecret' }] : []
  const optional = use === 'env' && !required && path !== '.env'
  return example && !optional ? [{ path, copy_from: example }] : []
}

function todoFor({ model, active, files, complaint = '' }: Survey): string[] {
  const unmade = files.filter((file) => file.required && !file.exists && artifactFor(file).length === 0)
  const initService = Object.entries(model.services).find(
    ([name, service]) => !active.includes(name) && /^(init|setup)$/.test(name) && isLikelyOneShot(name, service),
  )
  const variables = unique(
    [...complaint.matchAll(/required variable "?(\w+)"? is missing a value/g)].map((match) => match[1]),
  )
  const unexplained = variables.length === 0 && complaint !== '' && !/env file .* not found/.test(complaint)
  return [
    ...unmade.map(({ path, use, example }) => {
      const why = use === 'secret' ? 'a certificate, key or token cannot be a random value' : 'it has no example file'
      return `Supply ${path}${example ? ` (see ${example})` : ''}: ${why}.`
    }),
    ...variables.map((name) => `Set ${name} in .env: the Compose file requires it.`),
    ...(unexplained ? ['Compose does not load the project yet; see why with: sitectl compose config --quiet'] : []),
    ...(initService
      ? [
          `If the service ${initService[0]} prepares the site, add: docker_compose_init: [docker compose run --rm ${initService[0]}]`,
        ]
      : []),
  ]
}
