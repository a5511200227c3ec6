import { type Model, mountedVolumeKeys, replicaCount } from '../../compose/model.js'
import { repositoryOf } from '../../docker/image-reference.js'
import { readBytesOrEmpty } from '../../lib/files.js'
import { freeName } from '../../lib/free-name.js'
import { unique } from '../../lib/lists.js'
import { networksUsed } from '../../site/clashes/subnets.js'
import { volumesOf } from '../../site/identity/neighbours.js'
import { dockerfileOf } from '../../site/images/build-recipe.js'
import { declaredValue, type NamedKind } from '../../state/own-values.js'
import { claimsOf } from '../../state/record.js'
import { isPlainBuild } from '../blockers/certainty.js'
import type { Move } from './move.js'
import type { OtherSite, Situation } from './others.js'

const IS_TAKEN: Record<NamedKind, (name: string, situation: Situation) => Promise<boolean> | boolean> = {
  containers: isContainerTaken,
  volumes: isVolumeTaken,
  networks: isNetworkTaken,
  images: isImageTaken,
}

/** The names in a model that do not follow from the project's. */
export function fixedNames(model: Model): Record<NamedKind, string[]> {
  const services = Object.values(model.services).filter((service) => replicaCount(service) > 0)
  const fixed = (kind: 'volumes' | 'networks', isUsed: (key: string) => boolean): string[] =>
    Object.entries(model[kind] ?? {}).flatMap(([key, { name, external }]) =>
      !external && name !== `${model.name}_${key}` && isUsed(key) ? [name] : [],
    )
  const [volumes, networks] = [mountedVolumeKeys(model), networksUsed(model)]
  return {
    containers: services.flatMap(({ container_name }) => container_name ?? []),
    volumes: fixed('volumes', (key) => volumes.includes(key)),
    networks: fixed('networks', (key) => networks.some((each) => each === model.networks?.[key])),
    images: unique(Object.values(model.services).flatMap(({ image, build }) => (image && build ? [image] : []))),
  }
}

export async function moveObjectNames(situation: Situation): Promise<Move[]> {
  const moves: Move[] = []
  for (const [kind, names] of Object.entries(fixedNames(situation.model)) as [NamedKind, string[]][]) {
    for (const from of names) {
      if (await IS_TAKEN[kind](from, situation)) moves.push({ kind, from, to: nameFor(kind, from, situation) })
    }
  }
  return moves
}

/** The declared name, and then what tells this project from its namesake. */
function nameFor(kind: NamedKind, from: string, { others, model, own }: Situation): string {
  const declared = declaredValue(own[kind], from)
  const namesake = Object.keys(own.names ?? {}).find((each) => model.name.startsWith(`${each}-`))
  // A tag such as "2" may be a real version of the image.
  const suffix = model.name.slice(namesake && kind !== 'images' ? namesake.length + 1 : 0)
  const isUntagged = kind === 'images' && repositoryOf(declared) === declared
  const existing = { ...others, images: [] }
  const taken = [
    ...existing[kind].map(({ name }) => name),
    ...others.sites.flatMap(({ record }) => [
      ...(record.uses?.[kind] ?? []),
      ...Object.values(record.own?.[kind] ?? {}),
    ]),
  ]
  return freeName(`${declared}${isUntagged ? ':' : '-'}${suffix}`, (name) => taken.includes(name))
}

function sitesUsing(kind: NamedKind, name: string, { others }: Situation): OtherSite[] {
  return others.sites.filter(({ record }) => record.uses?.[kind]?.includes(name))
}

function locationsOf(sites: OtherSite[]): string[] {
  return sites.flatMap(({ location }) => location ?? [])
}

function isContainerTaken(name: string, situation: Situation): boolean {
  const holder = situation.others.containers.find((each) => each.name === name)
  // The plan removes the project's own leftovers.
  if (holder) return holder.project !== situation.model.name
  return sitesUsing('containers', name, situation).some(({ reserves }) => reserves)
}

/** Different sites may share a volume on purpose, unless it is a database's. One that has this site's data never moves. */
async function isVolumeTaken(name: string, situation: Situation): Promise<boolean> {
  const { observation, others, model, isNew } = situation
  const { stored, survey } = observation
  const volume = others.volumes.find((each) => each.name === name)
  const { uses } = stored.record
  const claims = claimsOf(stored.record)
  // A passed-through command claims whatever it mounts, so only the first release's claims stand for a reconcile.
  const hasRunWithIt = uses ? uses.volumes?.includes(name) : claims.some((claim) => volumesOf(claim).includes(name))
  const seenAt = claims.flatMap(({ stores = [] }) => stores).find(({ source }) => source === name)?.createdAt
  const isSame = (seenAt ?? volume?.createdAt) === volume?.createdAt
  const isOurs = (hasRunWithIt && isSame) || claims.some((claim) => claim.name === volume?.project)
  if (volume ? volume.project === model.name || (isOurs && !isNew) : hasRunWithIt && !isNew) return false
  const claiming = others.sites.filter(
    ({ record }) => volume && claimsOf(record).some((claim) => volumesOf(claim).includes(name)),
  )
  // Its owner may have deleted it, and want it back from a snapshot.
  const users = [...claiming, ...sitesUsing('volumes', name, situation)]
  const folders = [...locationsOf(users), ...others.foldersOf(volume?.project)]
  const isDatabase = survey.stores.some(({ source, database }) => source === name && database)
  return folders.length > 0 && (isDatabase || (await others.hasCopy(folders)))
}

/** Different sites may share a network on purpose, as with a proxy. In copies, each service's name would mean two. */
function isNetworkTaken(name: string, situation: Situation): Promise<boolean> {
  const { others, model } = situation
  const network = others.networks.find((each) => each.name === name)
  const joined = others.containers.filter(({ networks }) => Object.hasOwn(networks, name))
  const projects = unique([network, ...joined].map((each) => each?.project))
  const starting = sitesUsing('networks', name, situation).filter(({ reserves }) => reserves)
  const folders = [...locationsOf(starting), ...projects.flatMap(others.foldersOf)]
  return others.hasCopy(projects.includes(model.name) ? [] : folders)
}

/** A name that builds or a definition's commands rely on has to stay. The image is then rebuilt when it is another's. */
function isImageTaken(name: string, situation: Situation): boolean {
  const { observation, model } = situation
  const { wanted, live, stored } = observation
  const repository = repositoryOf(name) ?? name
  const isNamedByBuild = (): boolean =>
    Object.values(model.services).some(({ build }) => {
      const dockerfile = build && dockerfileOf(build)
      const text = `${dockerfile ? readBytesOrEmpty(dockerfile) : build?.dockerfile_inline}`
      const bases = text.match(/^\s*(FROM|ARG)\s.*|--(mount=\S*)?from=\S+/gim) ?? []
      const words = [...bases, ...Object.values({ ...build?.args, ...build?.additional_contexts })]
        .join(' ')
        .split(/[\s="',:@]+/)
      return words.includes(repository.replace(/.*:/, ''))
    })
  const { docker_compose_build = [] } = wanted.definition
  const builds = live.builds.filter(({ image }) => image === name)
  const isPulled = builds.length === 0 || builds.some(({ policy, prefersPull }) => policy === 'Never' || prefersPull)
  if (isPulled || name.includes('@') || !docker_compose_build.every(isPlainBuild)) return false
  const isOthers =
    locationsOf(sitesUsing('images', name, situation)).length > 0 && !stored.record.uses?.images?.includes(name)
  return (isOthers || builds.some(({ origin }) => origin?.kind === 'other-checkout')) && !isNamedByBuild()
}
