import { existsSync } from 'node:fs'
import { expect } from 'vitest'
import { addRow, folderKey, listContainers, readPage, readStores } from './engine.js'
import {
  forgetSlots,
  isAdoptable,
  isFixedVolumeOf,
  leadsTo,
  namesOf,
  noteContainers,
  noteFork,
  noteStart,
  secretOf,
  servicesOf,
  slotOf,
} from './model.js'

/**
 * Runs a sitectl command in a checkout, and checks the promise. `starts` are the services that must then run,
 * and `mayDelete` says which stores the user has asked to delete. A fork is run in its `source`, and must work.
 */
export async function runAndCheck(world, checkout, args, { starts = [], mayDelete = () => false, source } = {}) {
  const secrets = new Map(world.checkouts.map((each) => [each, secretOf(each)]))
  if (source) secrets.set(checkout, secretOf(source))
  const isPlainUp = args === 'compose up --json'
  const allowed = source ? [] : allowedRefusals(world, checkout, isPlainUp)
  const stores = [...world.stores.values()]
  const adoptable = stores.filter((store) => isAdoptable(world, store))
  const mayUse = (store) => store.owner === checkout || adoptable.includes(store)
  const othersRunning = world.containers.filter(
    ({ running, owner, dir }) => running && owner !== checkout && dir === owner.folder.dir,
  )

  const result = await (source ?? checkout).folder.run(args)
  world.lastOutput = result.failed ? `${result.stderr}\n${result.stdout}` : result.stderr
  noteContainers(world, checkout, await listContainers(world.sandbox), source)

  expect(world.lastOutput, 'a bug trace').not.toMatch(/Unexpected failure|^\s+at .*:\d+/m)
  if (result.failed) checkRefusal(world, result, args, allowed, secrets.get(checkout))
  checkOthersStillRun(world, othersRunning)
  checkOneWriter(world)
  if (source) noteFork(world, source, checkout)
  await checkPages(world, checkout, (source || isPlainUp) && !result.failed ? JSON.parse(result.stdout) : undefined)
  const started = result.failed ? [] : await useDatabases(world, checkout, starts, mayUse, result)

  const contents = await readStores(world.sandbox, world.checkouts, [...world.stores.keys()])
  checkRows(world, contents, (store) => !result.failed && mayUse(store) && mayDelete(store))
  checkSecretsKept(world, checkout, secrets)
  for (const store of started) checkOpens(store, contents.get(store.key).password, checkout, secrets.get(checkout))
  return result
}

/** The error codes for which there is a reason. With none, the command must work. */
function allowedRefusals(world, checkout, isPlainUp) {
  const stores = [...world.stores.values()]
  const isForeign = ({ owner }) => owner !== checkout
  // With no record, the checkout's own container from before a move or a new name looks like a stranger's.
  const isLeftBehind = ({ dir, project, store }) =>
    !world.stores.get(store)?.claimed && (dir !== checkout.folder.dir || !namesOf(checkout).includes(project))
  // And a database from a folder that is gone may be running on this very data folder.
  const mayRunHere = ({ isFolder, dir, store }) =>
    isFolder &&
    !existsSync(dir) &&
    [store, folderKey(checkout.id)].every((key) => world.stores.get(key)?.claimed === false)
  // A plain up takes names of its own, unless the data under the taken ones could be this checkout's.
  const isInTheWay = (thing) =>
    isForeign(thing) &&
    (!isPlainUp || checkout.hasRun || thing.owner.moved || !(world.stores.get(thing.store) ?? thing).claimed)
  const reasons = {
    ProjectNameTaken: [...stores, ...world.containers]
      .filter(isInTheWay)
      .some(({ project }) => namesOf(checkout).includes(project)),
    StoreInUse:
      stores.filter(isInTheWay).some((store) => isFixedVolumeOf(world, checkout, store)) ||
      world.containers.some((each) => each.running && (isForeign(each) ? mayRunHere(each) : isLeftBehind(each))),
    SecretLost: !secretOf(checkout) && stores.some((store) => !isForeign(store) || leadsTo(world, checkout, store)),
  }
  return Object.keys(reasons).filter((code) => reasons[code])
}

function checkRefusal(world, { stdout, stderr }, args, allowed, secret) {
  world.refusals++
  if (args.includes('--json')) {
    world.lastRefusal = JSON.parse(stdout).error.code
    expect(allowed, 'refused without a reason').toContain(world.lastRefusal)
    return
  }
  // A command that goes to Compose prints no code. It generates nothing, so Compose cannot mount a missing secret.
  if (!secret && /secrets\/password/.test(stderr)) return
  expect(allowed, 'refused without a reason').not.toEqual([])
  expect(stderr, 'a refusal with no way out').toMatch(/^Error: .*→/ms)
}

function checkOthersStillRun(world, before) {
  const stopped = before.filter(({ id }) => !world.containers.some((now) => now.id === id && now.running))
  expect(names(stopped), "another checkout's containers were stopped").toEqual([])
}

/** Each site answers on a port of its own, and no command takes another checkout's away. */
async function checkPages(world, actor, outcome) {
  actor.page = outcome && { url: outcome.urls[0].url, project: outcome.project.name }
  for (const checkout of world.checkouts.filter(({ page }) => page)) {
    const { url, project } = checkout.page
    // A checkout that has moved may have left its project to another.
    if (checkout.moved || (checkout !== actor && project === actor.page?.project)) checkout.page = undefined
    else expect(await readPage(url), `the page of ${checkout.id}`).toBe(project)
  }
}

function checkOneWriter(world) {
  const running = world.containers.filter(({ running }) => running)
  const sharing = running.filter((one) => running.some((other) => other !== one && other.store === one.store))
  expect(names(sharing), 'two writers on one store').toEqual([])
}

/** Checks that each service runs on the checkout's own store, and adds a row there. Returns those stores. */
async function useDatabases(world, checkout, services, mayUse, result) {
  if (services.length === 0) return []
  world.starts++
  const running = await runningContainersOf(world, checkout, result)
  const containers = services.map((service) => {
    const container = running.find((each) => each.service === service)
    expect(container, `${service} does not run`).toBeDefined()
    const expected = checkout.slots.get(slotOf(checkout, service))
    if (expected) expect(container.store, `${service} is not on its earlier data`).toBe(expected)
    const store = world.stores.get(container.store)
    if (store) expect(mayUse(store), `${service} runs on the data of ${store.owner.id}`).toBe(true)
    if (container.isFolder) expect(container.store, `${service} runs on another folder`).toBe(folderKey(checkout.id))
    return container
  })
  await Promise.all(containers.map((each) => addRow(world.sandbox, each, noteStart(world, checkout, each))))
  return containers.map(({ store }) => world.stores.get(store))
}

/** Asks sitectl which project it has started, since the model leaves that choice to it. */
async function runningContainersOf(world, checkout, { command, stdout }) {
  const running = world.containers.filter((each) => each.running)
  if (command.endsWith('--json')) return running.filter(({ project }) => project === JSON.parse(stdout).project.name)
  const { stdout: ids } = await checkout.folder.ok('compose ps -q')
  return running.filter(({ id }) => ids.includes(id))
}

function checkRows(world, contents, mayDelete) {
  for (const store of world.stores.values()) {
    const rows = contents.get(store.key)?.rows ?? []
    if (rows.length === 0 && mayDelete(store)) {
      world.stores.delete(store.key)
      forgetSlots(store.owner, (_, key) => key === store.key)
    } else expect(rows, `the rows of ${store.owner.id} in ${store.key}`).toEqual(store.rows)
  }
}

/** A secret lives as long as the data that it opens, and a lost one is not replaced while that data lives. */
function checkSecretsKept(world, actor, before) {
  for (const checkout of world.checkouts) {
    const inUse = servicesOf(checkout)
      .map((service) => slotOf(checkout, service))
      .map((slot) => checkout.slots.get(slot))
    const opened = [...world.stores.values()].filter(
      (store) => store.owner === checkout && store.opens && (store.claimed || inUse.includes(store.key)),
    )
    if (checkout !== actor || opened.length > 0) {
      const reason = `the secret of ${checkout.id} changed; it opens: ${opened.map(({ key }) => key).join(', ')}`
      expect(secretOf(checkout) === before.get(checkout), reason).toBe(true)
    }
  }
}

function checkOpens(store, password, checkout, secretBefore) {
  const secret = secretOf(checkout)
  // Compose leaves a running database alone, also when its secret is lost.
  if (!secret) return
  const isNew = store.rows.length === 1
  store.opens = password === secret
  // A secret that was already there can differ from adopted data, and sitectl cannot know it.
  if (isNew || secret !== secretBefore) expect(store.opens, `${checkout.id} is locked out of ${store.key}`).toBe(true)
}

function names(containers) {
  return containers.map(({ name }) => name)
}
