import type { OverrideFacts } from '../../compose/local-settings/facts.js'
import { imageName, type Model, type Service } from '../../compose/model.js'
import type { Engine } from '../../docker/engine.js'
import { type Image, type ImageInspector, isSameImageName } from '../../docker/images.js'
import { statIfPresent } from '../../lib/files.js'
import { unique } from '../../lib/lists.js'
import type { BuildPolicy, ImageDefinition } from '../../plugins/schema.js'
import type { CheckoutRecord } from '../../state/record.js'
import type { Site } from '../site.js'
import type { BuildFiles } from './build-files.js'
import type { FileChange } from './build-reason.js'
import { contextServicesOf, dockerfileOf, recipeOf } from './build-recipe.js'
import { type ImageOrigin, originOf, recordedImage } from './origin.js'

/** An image that is built here, with today's inputs. */
export interface BuiltImage {
  service: string
  image: string
  policy: BuildPolicy
  /** Absent when the image is. */
  id: string | undefined
  manifests?: string[]
  origin?: ImageOrigin
  /** Its pull_policy says to pull it. */
  prefersPull?: boolean
  recipe: string
  /** Only under OnChange. */
  files: BuildFiles | undefined
  changedFile?: FileChange
  /** Only under OnChange: the images that its build reads, with their ids where they are local. */
  baseImages?: Record<string, string | undefined>
  hasOverrideArgs: boolean
  /** The services whose images its build reads. */
  bases: string[]
  /** Those of them that its Dockerfile names by their image. Compose does not know to build these first. */
  namedBases?: string[]
}

export interface BuildFacts {
  engine: Engine
  record: CheckoutRecord
  model: Model
  settings: NodeJS.ProcessEnv
  images: Map<string, Image>
  inspectBases: ImageInspector
  override: OverrideFacts
  /** Content fingerprints by file stamp, from earlier looks. */
  contents: Record<string, string>
}

export async function observeBuilds(site: Site, facts: BuildFacts): Promise<BuiltImage[]> {
  const { services } = facts.model
  const listed = site.definition.images ?? Object.keys(services).map((service) => ({ service }))
  const built = listed.filter((each) => isBuiltHere(site, facts, each))
  const builds = await Promise.all(built.map((each) => observe(site, facts, each)))
  return builds.map((build) => withSiblingBases(build, builds, facts.record))
}

/** The images as this site has them: a name that another checkout has taken still means the one that runs here. */
export function withOwnImages(
  images: Map<string, Image>,
  builds: BuiltImage[],
  record: CheckoutRecord,
): Map<string, Image> {
  const own = builds.filter(isDisplaced).flatMap(({ service, image }) => {
    const known = record.images[service]
    return known ? [[image, recordedImage(known)] as const] : []
  })
  return new Map([...images, ...own])
}

/** Another checkout has built over its name, but its containers still run the right image. */
export function isDisplaced({ origin }: BuiltImage): boolean {
  return origin?.kind === 'other-checkout' && origin.runsOwn
}

/** Only OnChange needs this code. Asking for it early lets it load while Compose works. */
export function loadWatcher(images: ImageDefinition[] = []): Promise<typeof import('./watch.js')> | undefined {
  return images.some(({ build_policy }) => build_policy === 'OnChange') ? import('./watch.js') : undefined
}

/** A service without `build` can still get its image from the definition's own build commands. */
function isBuiltHere({ definition }: Site, { model, override }: BuildFacts, listed: ImageDefinition): boolean {
  const service = model.services[listed.service]
  if (!service) return false
  if (service.build) return true
  const replaced = override.setsImage.includes(listed.service)
  return Boolean(definition.images && definition.docker_compose_build?.length) && !replaced
}

async function observe(site: Site, facts: BuildFacts, listed: ImageDefinition): Promise<BuiltImage> {
  const { service, build_policy: policy = 'IfNotPresent' } = listed
  const config = facts.model.services[service] ?? {}
  const image = imageName(facts.model, service, facts.settings)
  const found = facts.images.get(image)
  const hasOverrideArgs = facts.override.setsBuildArgs.includes(service)
  const watcher = await loadWatcher([listed])
  const watched = await watcher?.watchBuild(site, facts, listed, found?.builtByClassicBuilder ?? false)
  const build: BuiltImage = {
    service,
    image,
    policy,
    id: found?.id,
    manifests: found?.manifests,
    // Only a build can apply the user's own build args.
    prefersPull: saysToPull(config) && !hasOverrideArgs && policy !== 'Always',
    ...(watched ?? { recipe: recipeOf(config.build), files: undefined }),
    hasOverrideArgs,
    bases: contextServicesOf(config.build),
  }
  return found && policy !== 'Never' ? { ...build, origin: await findOrigin(site, facts, build, found) } : build
}

function saysToPull({ image, build, pull_policy = 'build' }: Service): boolean {
  return Boolean(image && build) && !['build', 'never'].includes(pull_policy)
}

async function findOrigin(
  { definition }: Site,
  { engine, record, model }: BuildFacts,
  { service, image: name, prefersPull = false, files, hasOverrideArgs }: BuiltImage,
  image: Image,
): Promise<ImageOrigin | undefined> {
  const known = record.images[service]
  if (known?.id === image.id) return known.pulled ? { kind: 'pulled', at: undefined } : undefined
  const hasOwnCommands = Boolean(definition.docker_compose_build?.length)
  const origin = await originOf({ engine, record, model, service, name, image, prefersPull, hasOwnCommands })
  if (origin?.kind !== 'pulled' || prefersPull) return origin
  // A pulled image stands for the files that the checkout had then, but not for later edits.
  const { build } = model.services[service] ?? {}
  const dockerfile = build && dockerfileOf(build)
  const editedAt = Math.max(
    dockerfile ? Number(statIfPresent(dockerfile)?.ctimeMs ?? 0) : 0,
    files?.doubt === undefined ? (files?.newest?.changedAt ?? 0) : 0,
  )
  return hasOverrideArgs || editedAt > (origin.at ?? editedAt) ? undefined : origin
}

/** A FROM can name the image of another of the site's services. */
function withSiblingBases(build: BuiltImage, builds: BuiltImage[], record: CheckoutRecord): BuiltImage {
  if (!build.baseImages) return build
  const baseImages = { ...build.baseImages }
  const namedBases: string[] = []
  for (const name of Object.keys(baseImages)) {
    for (const sibling of builds.filter(({ image }) => image !== build.image && isSameImageName(image, name))) {
      namedBases.push(sibling.service)
      if (isDisplaced(sibling)) baseImages[name] = record.images[sibling.service]?.id
    }
  }
  return { ...build, baseImages, namedBases, bases: unique([...build.bases, ...namedBases]) }
}
