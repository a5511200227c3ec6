import { imageName } from '../compose/model.js'
import { listContainers } from '../docker/containers.js'
import { describeNetworks } from '../docker/resources.js'
import type { Run } from '../reconcile/run.js'
import type { ForgetStep, Step } from '../reconcile/steps/step.js'
import type { Kept } from '../reconcile/teardown/choose.js'
import { takeGoneInventories } from '../reconcile/teardown/gone.js'
import { chooseImages, type DueImage } from '../reconcile/teardown/images.js'
import { removedBy } from '../reconcile/teardown/plan.js'
import type { Spared } from '../reconcile/teardown/spared.js'
import { stopSteps } from '../reconcile/teardown/stop-order.js'
import { builtImagesOf } from '../site/images/owned.js'
import { recordFile } from '../state/files.js'
import { type SiteEntry, sitesIn } from '../state/known-sites.js'
import { blankRecord, readAllRecords } from '../state/record.js'
import { whereaboutsOf } from '../state/whereabouts.js'
import { type Teardown, teardownOf } from './teardown.js'

/** A site that goes, with a teardown for each of its projects. */
export interface SiteRemoval {
  site: SiteEntry
  teardowns: Teardown[]
  forget: ForgetStep
  kept: Spared[]
}

export interface Removal {
  leaving: SiteRemoval[]
  steps: Step[]
  kept: (Kept | Spared)[]
}

/** All data is saved before any goes, and no container is left to hold a volume or an image. */
const ORDER: Step['kind'][] = ['snapshot', 'down', 'remove-volume', 'remove-file']

/** Joins the teardowns of these sites into one plan, and adds what a clean leaves: networks, images and records. */
export async function planRemoval(run: Run, leaving: SiteRemoval[], oldImages: DueImage[] = []): Promise<Removal> {
  const teardowns = leaving.flatMap((each) => each.teardowns)
  const planned = teardowns.flatMap(({ steps }) => steps)
  const [containers, networks, built] = await Promise.all([
    listContainers(run.engine),
    describeNetworks(run.engine),
    Promise.all(leaving.map((each) => imagesOf(run, each))),
  ])
  const removed = new Set(removedBy(planned))
  const files = leaving.flatMap(({ site: { record } }) => (record ? [recordFile(record)] : []))
  const staying = {
    containers: containers.filter(({ id }) => !removed.has(id)),
    records: readAllRecords().filter((record) => !files.includes(recordFile(record))),
  }
  const images = chooseImages([...built.flat(), ...oldImages], staying)
  const judged = networks
    .filter(({ project }) => teardowns.some(({ inventory }) => inventory.name === project))
    .map((network) => ({ network, user: staying.containers.find((each) => network.name in each.networks) }))
  const freeNetworks = judged.flatMap(({ network, user }) => (user ? [] : [network]))
  const ordered = withDistinctSnapshots(ORDER.flatMap((kind) => planned.filter((step) => step.kind === kind)))
  // A network can go only once the containers of all these sites have left it.
  const lastDown = ordered.findLast(({ kind }) => kind === 'down')
  const withoutFolder = leaving.filter(({ forget }) => forget.folderGone).flatMap((each) => each.teardowns)
  return {
    leaving,
    steps: [
      // Compose cannot stop a site that has no files.
      ...stopSteps(
        withoutFolder.flatMap(({ inventory }) => inventory.live.containers).filter(({ id }) => removed.has(id)),
      ),
      ...ordered.map((step) =>
        step === lastDown && step.kind === 'down' ? { ...step, networks: freeNetworks } : step,
      ),
      ...images.steps,
      ...leaving.map(({ forget }) => forget),
    ],
    kept: [
      ...teardowns.flatMap(({ kept }) => kept).filter(({ kind, target }) => kind !== 'volume' || !removed.has(target)),
      ...judged.flatMap(({ network, user }): Spared[] =>
        user
          ? [{ kind: 'network', target: network.name, reason: { kind: 'other-container', container: user.name } }]
          : [],
      ),
      ...images.kept,
      ...leaving.flatMap(({ kept }) => kept),
    ],
  }
}

/** For sites whose folder is gone. */
export async function planGoneSites(
  run: Run,
  sites: SiteEntry[],
  all: SiteEntry[],
  noSnapshot: boolean,
): Promise<SiteRemoval[]> {
  const leaving: SiteRemoval[] = []
  for (const { site, inventories, kept } of await takeGoneInventories(run, sites)) {
    const teardowns: Teardown[] = []
    for (const inventory of inventories)
      teardowns.push(await teardownOf(run, inventory, 'clean', { kind: 'remove', folderGone: true }, noSnapshot))
    // Another folder may stand at that path now, and then the contexts are that one's.
    const contexts = whereaboutsOf({ ...site, record: undefined }).kind === 'present' ? [] : sitesIn(all, site.dir)
    // A site that has only a context may leave a snapshot too, and a record says where that is.
    const hasData = teardowns.some(({ removedStores }) => removedStores.length > 0)
    const record = site.record ?? (hasData ? blankRecord(site.dir) : undefined)
    leaving.push({ site, teardowns, kept, forget: forgetStep(site, contexts, record, true) })
  }
  return leaving
}

export function forgetStep(
  { name }: SiteEntry,
  named: SiteEntry[],
  record: ForgetStep['record'],
  folderGone: boolean,
): ForgetStep {
  const contexts = named.flatMap(({ context }) => context?.name ?? [])
  return { kind: 'forget', causes: [{ kind: 'removal', of: 'site' }], site: name, contexts, record, folderGone }
}

async function imagesOf({ engine }: Run, { site, teardowns }: SiteRemoval): Promise<DueImage[]> {
  const inventories = teardowns.map(({ inventory }) => inventory)
  const names = inventories.flatMap(({ model, identity }) =>
    Object.entries(model?.services ?? {}).flatMap(([service, { build }]) =>
      model && build ? [imageName(model, service, identity.project.settings)] : [],
    ),
  )
  const images = await builtImagesOf(engine, {
    record: site.record ?? blankRecord(site.dir),
    projects: inventories.map(({ name }) => name),
    containers: inventories.flatMap(({ live }) => live.containers),
    names,
  })
  return images.map((image) => ({ ...image, of: 'image' }))
}

/** A site with several projects gets a snapshot of each. They are named in the same second, and must all stay. */
function withDistinctSnapshots(steps: Step[]): Step[] {
  const names = new Map<string, string[]>()
  return steps.map((step) => {
    if (step.kind !== 'snapshot') return step
    const earlier = names.get(step.contents.library) ?? []
    const name = earlier.length === 0 ? step.name : `${step.name}.${earlier.length + 1}`
    names.set(step.contents.library, [...earlier, name])
    return { ...step, name, protect: earlier }
  })
}
