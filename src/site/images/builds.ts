import type { OverrideFacts } from '../../compose/local-settings/facts.js'
import { imageName, type Model } from '../../compose/model.js'
import type { Engine } from '../../docker/engine.js'
import type { Image } from '../../docker/images.js'
import type { BuildPolicy, ImageDefinition } from '../../plugins/schema.js'
import type { CheckoutRecord } from '../../state/record.js'
import type { Site } from '../site.js'
import type { BuildFiles } from './build-files.js'
import { recipeOf } from './build-recipe.js'

/** An image that is built here, with today's inputs. */
export interface BuiltImage {
  service: string
  image: string
  policy: BuildPolicy
  /** Absent when the image is. */
  id: string | undefined
  recipe: string
  /** Only under OnChange. */
  files: BuildFiles | undefined
  hasOverrideArgs: boolean
  /** The services whose images its build reads. */
  bases: string[]
}

export interface BuildFacts {
  engine: Engine
  record: CheckoutRecord
  model: Model
  settings: NodeJS.ProcessEnv
  images: Map<string, Image>
  override: OverrideFacts
  /** Content fingerprints by file stamp, from earlier looks. */
  contents: Record<string, string>
}

export function observeBuilds(site: Site, facts: BuildFacts): Promise<BuiltImage[]> {
  const { services } = facts.model
  const listed = site.definition.images ?? Object.keys(services).map((service) => ({ service }))
  return Promise.all(listed.filter((each) => isBuiltHere(site, facts, each)).map((each) => observe(site, facts, each)))
}

/** Only OnChange needs this code. Asking for it early lets it load while Compose works. */
export function loadWatcher(images: ImageDefinition[] = []): Promise<typeof import('./build-files.js')> | undefined {
  return images.some(({ build_policy }) => build_policy === 'OnChange') ? import('./build-files.js') : undefined
}

/** A service without `build` can still get its image from the definition's own build commands. */
function isBuiltHere({ definition }: Site, { model, override }: BuildFacts, listed: ImageDefinition): boolean {
  const service = model.services[listed.service]
  if (!service) return false
  if (service.build) return true
  const replaced = override.setsImage.includes(listed.service)
  return Boolean(definition.images && definition.docker_compose_build?.length) && !replaced
}

async function observe({ checkout }: Site, facts: BuildFacts, listed: ImageDefinition): Promise<BuiltImage> {
  const { service, inputs, build_policy: policy = 'IfNotPresent' } = listed
  const build = facts.model.services[service]?.build
  const image = imageName(facts.model, service, facts.settings)
  const found = facts.images.get(image)
  const request = { checkoutDir: checkout.dir, build, inputs, classicBuilder: found?.builtByClassicBuilder ?? false }
  const watcher = await loadWatcher([listed])
  return {
    service,
    image,
    policy,
    id: found?.id,
    recipe: recipeOf(build),
    files: watcher?.fingerprintBuildFiles(request, facts.contents),
    hasOverrideArgs: facts.override.setsBuildArgs.includes(service),
    bases: Object.values(build?.additional_contexts ?? {}).flatMap((each) => /^service:(.+)/.exec(each)?.[1] ?? []),
  }
}
