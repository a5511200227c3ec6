import { openProject } from '../../compose/project.js'
import { type Container, listContainers } from '../../docker/containers.js'
import { sweepHolders } from '../../docker/holders.js'
import { uniqueBy } from '../../lib/lists.js'
import { surveyData } from '../../site/data/survey.js'
import { beginDockerState } from '../../site/docker-state.js'
import { withDockerState } from '../../site/facts.js'
import { otherOwner } from '../../site/identity/ownership.js'
import { indexContainers, projectsOf } from '../../site/identity/site-containers.js'
import { recordFile } from '../../state/files.js'
import type { SiteEntry } from '../../state/known-sites.js'
import { blankRecord, type Claim, claimsOf, isOnDaemon } from '../../state/record.js'
import type { Run } from '../run.js'
import type { Inventory } from './inventory.js'
import type { Spared } from './spared.js'

/** What sites without a folder have on the daemon, as their records and Compose's labels tell. */
export interface GoneInventory {
  site: SiteEntry
  /** One for each project that is still the site's. */
  inventories: Inventory[]
  kept: Spared[]
}

/** The sites go together, so none of them counts as a user of another's volumes. */
export async function takeGoneInventories(run: Run, sites: SiteEntry[]): Promise<GoneInventory[]> {
  if (sites.length === 0) return []
  await sweepHolders(run.engine)
  const index = indexContainers(await listContainers(run.engine))
  const readState = beginDockerState(run.engine)
  const going = new Set(sites.flatMap(({ record }) => (record ? [recordFile(record)] : [])))
  const found = await Promise.all(
    sites.map(async (site) => {
      const all = await Promise.all(projectsOf(site, index).map((name) => inventoryOf(run, site, name, readState)))
      return { site, judged: all.map((inventory) => ({ inventory, owner: ownerOf(inventory) })) }
    }),
  )
  const own = found.flatMap(({ judged }) => judged.flatMap(({ inventory, owner }) => (owner ? [] : [inventory])))
  const goes = ({ project }: Container): boolean => own.some(({ name }) => name === project)
  const alone = ({ live, survey, ...rest }: Inventory): Inventory => ({
    ...rest,
    live: { ...live, otherContainers: live.otherContainers.filter((each) => each.role === 'other' || !goes(each)) },
    survey: { ...survey, neighbours: survey.neighbours.filter(({ record }) => !going.has(recordFile(record))) },
  })
  // Of two contexts for one folder, the first takes what both name.
  const taken = new Set(uniqueBy(own, ({ name }) => name))
  return found.map(({ site, judged }) => ({
    site,
    inventories: judged.flatMap(({ inventory }) => (taken.has(inventory) ? [alone(inventory)] : [])),
    kept: judged.flatMap(({ inventory: { name }, owner }): Spared[] =>
      owner && !own.some((each) => each.name === name)
        ? [{ kind: 'project', target: name, reason: { kind: 'other-site', dir: owner } }]
        : [],
    ),
  }))
}

async function inventoryOf(
  { site: { checkout, definition }, engine }: Run,
  { dir, record = blankRecord(dir) }: SiteEntry,
  name: string,
  readState: ReturnType<typeof beginDockerState>,
): Promise<Inventory> {
  const daemon = await engine.info()
  const claims = claimsOf(record).filter((claim) => claim.name === name)
  // With only a context to go by, the project has what Compose has labelled as its own.
  const unclaimed: Claim = { name, daemon: daemon.id, claimedAt: 0, initVolumes: [], externalVolumes: [] }
  const project = claims.find((claim) => isOnDaemon(claim, daemon)) ?? unclaimed
  const earlierProjects = claims.filter((claim) => claim !== project)
  const opened = openProject(checkout)
  const identity = {
    project: { ...opened, dir, name, files: { ...opened.files, loaded: [] } },
    name,
    keepsName: false,
    provisional: false,
    loaded: undefined,
  }
  // Whatever lies at the folder's path now is not the site's.
  const stored = { record: { ...record, project, earlierProjects, folders: undefined }, damaged: false }
  const facts = withDockerState({ identity, stored }, await readState({ project: name, images: [] }))
  const survey = await surveyData(facts, definition, engine)
  return {
    ...facts,
    name,
    model: undefined,
    outline: undefined,
    survey,
    artifacts: [],
    folderContents: {},
    folderGone: true,
  }
}

/** The folder of the checkout that has the project now. A site that is gone yields to any sign of one. */
function ownerOf({ name, stored: { record }, live, survey: { neighbours, daemon } }: Inventory): string | undefined {
  const owner = otherOwner({ name, record, neighbours, daemon, live })
  const isLater = (claim: Claim): boolean =>
    claim.name === name && isOnDaemon(claim, daemon) && claim.claimedAt > (record.project?.claimedAt ?? 0)
  const neighbour =
    owner && 'neighbour' in owner ? owner.neighbour : neighbours.find((each) => claimsOf(each.record).some(isLater))
  if (neighbour) return neighbour.location ?? neighbour.record.dir
  return Object.keys(live.origins).find((folder) => live.origins[folder] === 'foreign')
}
