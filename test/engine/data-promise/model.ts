import { basename } from 'node:path'
import { SECRET } from '../../support/stacks.js'
import { folderKey } from './engine.js'
import { BRANCHES, createOrigin, dataFolder, fixedVolumeName } from './site.js'

/** What the user knows: the checkouts, and whose rows are in which store. It starts with checkout A in 1/shop. */
export async function createWorld(sandbox) {
  const world = {
    sandbox,
    origin: await createOrigin(sandbox),
    checkouts: [],
    // By key: { key, owner, project, rows, password, claimed }. A store is claimed while sitectl has a record of it.
    stores: new Map(),
    // As last seen, each with its `owner` and the key of its `store`.
    containers: [],
    rowCount: 0,
    starts: 0,
    refusals: 0,
    lastOutput: '',
    lastRefusal: undefined,
  }
  sandbox.onEnd(async () => {
    await sandbox.removeDockerObjects()
    // Anonymous volumes do not carry the sandbox's name.
    const anonymous = [...world.stores.keys()].filter((key) => /^[0-9a-f]{64}$/.test(key))
    if (anonymous.length > 0) await sandbox.docker('volume', 'rm', '-f', ...anonymous)
  })
  await world.origin.git(['clone', '-q', '.', addCheckout(world, '1/shop').folder.dir])
  return world
}

export function addCheckout(world, place, fields = {}) {
  const checkout = {
    id: 'ABCD'[world.checkouts.length],
    place,
    folder: world.sandbox.site({}, pathOf(world, place)),
    branch: 'main',
    // The project name in .env, if there is one.
    setName: undefined,
    // The projects that it has run as with no name set. It may keep one of them after a rename.
    formerNames: [],
    // The names that sitectl has given it, since the one that it asked for was taken.
    ownNames: [],
    // It has run before, under whichever name.
    hasRun: false,
    // Where its web service answers, and with what.
    page: undefined,
    // It has been moved or renamed, and not started since.
    moved: false,
    // The store that it must find again, by `slotOf`.
    slots: new Map(),
    // The user's own copy of a lost secret.
    backup: undefined,
    ...fields,
  }
  world.checkouts.push(checkout)
  return checkout
}

/** A place such as 1/shop as a path in the sandbox. The folder's name becomes the project's. */
export function pathOf(world, place) {
  return place.replace('/', `/${world.sandbox.name}-`)
}

export function servicesOf(checkout) {
  return Object.keys(BRANCHES[checkout.branch].services)
}

export function kindOf(checkout, service) {
  return BRANCHES[checkout.branch].services[service]
}

export function secretOf({ folder }) {
  return folder.has(SECRET.path) ? folder.read(SECRET.path) : undefined
}

/** What decides which store a service gets. A volume is per project name, and an anonymous one also per service. */
export function slotOf(checkout, service) {
  const kind = kindOf(checkout, service)
  if (kind === 'folder' || kind === 'fixed') return kind
  return `${checkout.setName ?? 'default'} ${kind === 'anonymous' ? service : kind}`
}

/** The project names that the checkout may ask for now. */
export function namesOf(checkout) {
  const asked = checkout.setName ? [checkout.setName] : [basename(checkout.folder.dir), ...checkout.formerNames]
  return [...asked, ...checkout.ownNames]
}

/** Whether the checkout's files, as they are now, may lead to this store. */
export function leadsTo(world, checkout, store) {
  if (isFixedVolumeOf(world, checkout, store)) return true
  return store.key === folderKey(checkout.id) || namesOf(checkout).includes(store.project)
}

export function isFixedVolumeOf(world, checkout, store) {
  return checkout.branch === 'fixed' && store.key.startsWith(fixedVolumeName(world.sandbox))
}

/** A store that nothing ties to its owner is what plain Compose leaves, and any checkout may adopt it. */
export function isAdoptable(world, store) {
  const showsOwner = ({ store: key, dir }) => key === store.key && dir === store.owner.folder.dir
  return !store.claimed && !world.containers.some(showsOwner)
}

/** Takes in the containers as they are after a command of `actor`. A fork restarts those of its `source`. */
export function noteContainers(world, actor, containers, source) {
  world.containers = containers.map((container) => {
    // A running container keeps the folder that it started on, wherever that has moved since.
    const earlier = world.containers.find(
      ({ id, startedAt, owner }) => id === container.id && (startedAt === container.startedAt || owner === source),
    )
    const holder = world.checkouts.find(({ folder }) => folder.path(dataFolder(world.sandbox)) === container.source)
    const store = earlier?.store ?? (container.isFolder && holder ? folderKey(holder.id) : container.source)
    return { ...container, store, owner: earlier?.owner ?? actor }
  })
}

/** The checkout has started a database, and is about to add the returned row to it. */
export function noteStart(world, checkout, container) {
  const store = world.stores.get(container.store) ?? { key: container.store, rows: [] }
  const row = `${checkout.id}${++world.rowCount}`
  store.rows.push(row)
  if (!container.isFolder) store.project ??= container.project
  world.stores.set(store.key, Object.assign(store, { owner: checkout, claimed: true }))
  container.owner = checkout
  for (const other of world.checkouts) forgetSlots(other, (_, key) => key === store.key)
  checkout.slots.set(slotOf(checkout, container.service), store.key)
  if (!namesOf(checkout).includes(container.project)) checkout.ownNames.push(container.project)
  else if (!checkout.setName) checkout.formerNames.push(container.project)
  checkout.hasRun = true
  checkout.moved = false
  return row
}

/** Each database of a fork has a new store, with the rows that its source's has. */
export function noteFork(world, source, copy) {
  for (const { service, store: key } of world.containers.filter(({ owner }) => owner === copy)) {
    if (world.stores.has(key)) throw new Error(`the fork's ${service} runs on a store that was there before: ${key}`)
    const { rows } = world.stores.get(source.slots.get(slotOf(source, service)))
    world.stores.set(key, { key, owner: copy, rows: [...rows] })
  }
}

export function forgetSlots(checkout, matches) {
  for (const [slot, key] of checkout.slots) if (matches(slot, key)) checkout.slots.delete(slot)
}
