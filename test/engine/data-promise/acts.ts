import { cpSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import fc from 'fast-check'
import { expect } from 'vitest'
import { SECRET } from '../../support/stacks.js'
import { folderKey } from './engine.js'
import { addCheckout, forgetSlots, kindOf, leadsTo, pathOf, secretOf, servicesOf, slotOf } from './model.js'
import { runAndCheck } from './oracle.js'
import { BRANCHES } from './site.js'

const NAMES = ['shop', 'blog', 'wiki']
const SET_NAMES = ['shop', 'blog', 'one', 'two', 'three']
const PLACES = ['1', '2', '3'].flatMap((parent) => NAMES.map((name) => `${parent}/${name}`))

/**
 * What a user does. An act is written "NAME CHECKOUT [CHOICE]".
 *
 * - `times`: how often it is in a round.
 * - `choices`: what it can take now. With none, the checkout cannot do it.
 * - `run`: does it, and keeps the model up to date. Commands go through `runAndCheck`.
 */
const ACTS = {
  clone: {
    times: 1,
    choices: placesForNewCheckout,
    run: (world, _, place) => world.origin.git(['clone', '-q', '.', addCheckout(world, place).folder.dir]),
  },
  copy: {
    times: 1,
    choices: placesForNewCheckout,
    run(world, { folder, id, branch, setName, formerNames, ownNames }, place) {
      // A name that was kept through a rename is written in the folder, and is copied with it.
      const keptNames = readdirSync(folder.dir).some((name) => name.includes('override')) ? [...formerNames] : []
      const copy = addCheckout(world, place, { branch, setName, formerNames: keptNames, ownNames: [...ownNames] })
      cpSync(folder.dir, copy.folder.dir, { recursive: true })
      const store = world.stores.get(folderKey(id))
      if (!store) return
      const key = folderKey(copy.id)
      world.stores.set(key, { ...store, key, owner: copy, rows: [...store.rows], claimed: false })
      copy.slots.set('folder', key)
    },
  },
  fork: {
    times: 1,
    choices: placesForNewCheckout,
    async run(world, source, place) {
      const starts = servicesOf(source)
      if ((await runAndCheck(world, source, 'compose up --json', { starts })).failed) return
      // A clone, since a worktree could neither be moved nor share a branch.
      const copy = addCheckout(world, place, { branch: source.branch, setName: source.setName })
      await world.origin.git(['clone', '-q', '-b', source.branch, '.', copy.folder.dir])
      await runAndCheck(world, copy, `fork ${copy.folder.dir} --json`, { starts, source })
    },
  },
  move: {
    times: 1,
    choices: (world, { place }) => freePlaces(world).filter((each) => nameOf(each) === nameOf(place)),
    run: moveTo,
  },
  rename: {
    times: 1,
    choices: (world, { place }) => freePlaces(world).filter((each) => dirname(each) === dirname(place)),
    run: moveTo,
  },
  switch: {
    times: 3,
    choices: (_, { branch }) => Object.keys(BRANCHES).filter((each) => each !== branch),
    async run(_, checkout, branch) {
      await checkout.folder.git(`checkout -q ${branch}`)
      checkout.branch = branch
    },
  },
  'set-name': {
    times: 2,
    choices: (_, { setName }) => (setName ? ['none', 'none', ...SET_NAMES] : SET_NAMES),
    run(world, checkout, name) {
      checkout.setName = name === 'none' ? undefined : `${world.sandbox.name}-${name}`
      checkout.folder.write({ '.env': checkout.setName ? `COMPOSE_PROJECT_NAME=${checkout.setName}\n` : '' })
      if (checkout.moved) forgetDefaultName(checkout)
    },
  },
  'lose-secret': {
    times: 1,
    choices: (_, checkout) => (secretOf(checkout) ? [''] : []),
    run(_, checkout) {
      checkout.backup = secretOf(checkout)
      checkout.folder.remove(SECRET.path)
    },
  },
  'restore-secret': {
    times: 1,
    choices: (_, checkout) => (checkout.backup && !secretOf(checkout) ? [''] : []),
    run: (_, { folder, backup }) => folder.write({ [SECRET.path]: backup }),
  },
  'lose-state': {
    times: 1,
    run(world) {
      rmSync(world.sandbox.state.data, { recursive: true, force: true })
      for (const store of world.stores.values()) store.claimed = false
      for (const checkout of world.checkouts) {
        if (checkout.moved) forgetDefaultName(checkout)
        // Only a container still says whose an anonymous volume is.
        forgetSlots(checkout, (slot, key) => /anon/.test(slot) && !world.containers.some(({ store }) => store === key))
      }
    },
  },
  up: {
    times: 2,
    run: (world, checkout) => runAndCheck(world, checkout, 'compose up --json', { starts: servicesOf(checkout) }),
  },
  'up-service': {
    times: 2,
    choices: (_, checkout) => servicesOf(checkout),
    run: (world, checkout, service) => runAndCheck(world, checkout, `compose up -d ${service}`, { starts: [service] }),
  },
  down: {
    times: 2,
    run: (world, checkout) => runAndCheck(world, checkout, 'compose down'),
  },
  clean: {
    times: 1,
    async run(world, checkout) {
      const isKeptFolder = ({ key }) => key === folderKey(checkout.id) && !BRANCHES[checkout.branch].declaresFolder
      const mayDelete = (store) => leadsTo(world, checkout, store) && !isKeptFolder(store)
      const { failed } = await runAndCheck(world, checkout, 'compose clean --yes --json', { mayDelete })
      if (failed) return
      const left = servicesOf(checkout).filter(
        (service) => kindOf(checkout, service) === 'volume' && checkout.slots.has(slotOf(checkout, service)),
      )
      expect(left, 'clean left the volume of these services').toEqual([])
    },
  },
}

/** What a user does about a refusal. */
const WAYS_OUT = { ProjectNameTaken: 'set-name', SecretLost: 'restore-secret' }

export async function perform(world, act) {
  const [name, id, choice] = act.split(' ')
  const checkout = world.checkouts.find((each) => each.id === id)
  Object.assign(world, { lastOutput: '', lastRefusal: undefined })
  await ACTS[name].run(world, checkout, choice)
}

/** One shuffle of all acts. Each is chosen after the one before it has run, so that it is possible. */
export function* randomActs(world, seed) {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 1000 })
  const pick = (list) => list[numbers.pop() % list.length]
  const remaining = Object.entries(ACTS).flatMap(([name, { times }]) => Array(times).fill(name))
  const possible = (name) =>
    world.checkouts.flatMap((checkout) =>
      (ACTS[name].choices?.(world, checkout) ?? ['']).map((choice) => `${name} ${checkout.id} ${choice}`.trim()),
    )

  yield 'up A'
  for (;;) {
    // A second checkout comes first, so that every act has a neighbour to harm.
    const names = world.checkouts.length === 1 ? ['clone', 'copy', 'fork'] : remaining
    const name = pick(names.filter((each) => possible(each).length > 0))
    if (!name) break
    remaining.splice(remaining.indexOf(name), 1)
    const count = world.checkouts.length
    const act = pick(possible(name))
    yield act
    // Most faults show at the next start, but some need several changes before it.
    const changed = world.checkouts[count]?.id ?? act.split(' ')[1]
    if (!name.startsWith('up') && pick([true, false])) yield `up ${changed}`
    // Without this, a checkout that is refused once would spend most of the round refused.
    const waysOut = world.lastRefusal in WAYS_OUT ? possible(WAYS_OUT[world.lastRefusal]) : []
    const wayOut = pick(waysOut.filter((each) => each.split(' ')[1] === changed))
    if (wayOut && pick([true, true, false])) yield* [wayOut, `up ${changed}`]
  }
  for (const { id } of world.checkouts) yield `up ${id}`
}

function moveTo(world, checkout, place) {
  const dir = join(world.sandbox.root, pathOf(world, place))
  mkdirSync(dirname(dir), { recursive: true })
  renameSync(checkout.folder.dir, dir)
  Object.assign(checkout, { place, moved: true, folder: world.sandbox.site({}, pathOf(world, place)) })
  if (checkout.setName) forgetDefaultName(checkout)
}

/** Which name a renamed checkout falls back to is open, unless it ran under that name just before and just after. */
function forgetDefaultName(checkout) {
  forgetSlots(checkout, (slot) => slot.startsWith('default '))
}

/** A new checkout has the first one's folder name half of the time, since that is what `git clone` does. */
function placesForNewCheckout(world, { place }) {
  if (world.checkouts.length === 4) return []
  const places = freePlaces(world)
  return [...places, ...places.filter((each) => nameOf(each) === nameOf(place))]
}

function freePlaces(world) {
  return PLACES.filter((place) => !existsSync(join(world.sandbox.root, pathOf(world, place))))
}

function nameOf(place) {
  return place.split('/')[1]
}
