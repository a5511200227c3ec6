import { readOverrideFacts } from '../compose/local-settings/facts.js'
import { imageName } from '../compose/model.js'
import { beginInspecting, findImages, isSameImageName } from '../docker/images.js'
import type { SiteFacts } from '../site/facts.js'
import { baseImagesOf } from '../site/images/build-reads.js'
import { type BuildFacts, type BuiltImage, observeBuilds } from '../site/images/builds.js'
import { type Builder, haveSameInputs } from '../site/images/same-inputs.js'
import { buildNeeds } from './plan/build-needs.js'
import type { Run } from './run.js'

/** An image of another checkout that this build would only make again. */
export interface ReusableImage extends Pick<BuiltImage, 'manifests'> {
  id: string
  build: BuiltImage
}

interface Side {
  run: Run
  facts: SiteFacts
}

/** The images that the copy would have to build, and that the source has from the same inputs. */
export async function findReusableImages(source: Side, copy: Side): Promise<ReusableImage[]> {
  const [theirs, ours] = await Promise.all([readBuilds(source), readBuilds(copy)])
  if (!theirs || !ours) return []
  const outdated = buildNeeds(theirs.builds, theirs.facts.record.images).filter(({ stale }) => stale)
  const needed = buildNeeds(ours.builds, ours.facts.record.images).map(({ service }) => service)
  // Such an image is never built by an up, so a copy that lacks it could not start.
  const wanted = ours.builds.filter(
    ({ service, policy, id }) => policy !== 'Always' && (needed.includes(service) || (policy === 'Never' && !id)),
  )
  const reusable = new Map<string, ReusableImage>()
  for (const build of wanted) {
    const { service } = build
    const { id, manifests, origin } = theirs.builds.find((each) => each.service === service) ?? {}
    if (!id || origin?.kind === 'other-checkout' || outdated.some((each) => each.service === service)) continue
    if (await haveSameInputs(theirs, ours, service)) reusable.set(service, { id, manifests, build })
  }
  const readsRebuilt = ({ build }: ReusableImage): boolean =>
    basesOf(build, ours).some((base) => needed.includes(base) && !reusable.has(base))
  for (let stale = [...reusable.values()].find(readsRebuilt); stale; stale = [...reusable.values()].find(readsRebuilt))
    reusable.delete(stale.build.service)
  const images = [...reusable.values()]
  return images.map((image) => ({ ...image, build: withBaseIds(image.build, images) }))
}

async function readBuilds({ run, facts }: Side): Promise<(Builder & { builds: BuiltImage[] }) | undefined> {
  const { site, engine } = run
  const { project, loaded } = facts.identity
  const model = loaded?.model
  if (!model) return undefined
  const names = Object.keys(model.services).map((service) => imageName(model, service, project.settings))
  const buildFacts: BuildFacts = {
    engine,
    model,
    record: facts.stored.record,
    settings: project.settings,
    images: await findImages(engine, names),
    inspectBases: beginInspecting(engine),
    override: readOverrideFacts(project.files.override),
    contents: {},
  }
  return {
    site,
    facts: buildFacts,
    project,
    builds: await observeBuilds(site, buildFacts),
  }
}

/** The services whose images this build reads. */
function basesOf({ service, bases }: BuiltImage, { facts, builds }: Builder & { builds: BuiltImage[] }): string[] {
  const { build } = facts.model.services[service] ?? {}
  const names = build ? baseImagesOf(build) : []
  const named = builds.filter(
    (each) => each.service !== service && names.some((name) => isSameImageName(name, each.image)),
  )
  return [...bases, ...named.map((each) => each.service)]
}

/** A base that is reused too has its id only once it is tagged. */
function withBaseIds(build: BuiltImage, images: ReusableImage[]): BuiltImage {
  const idOf = (name: string): string | undefined => images.find((each) => isSameImageName(each.build.image, name))?.id
  const bases = Object.entries(build.baseImages ?? {}).map(([name, id]) => [name, idOf(name) ?? id])
  return build.baseImages ? { ...build, baseImages: Object.fromEntries(bases) } : build
}
