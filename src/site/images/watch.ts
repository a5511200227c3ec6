import { resolve } from 'node:path'
import type { Build } from '../../compose/model.js'
import { unique } from '../../lib/lists.js'
import type { ImageDefinition } from '../../plugins/schema.js'
import { listFolderStores } from '../data/stores.js'
import type { Site } from '../site.js'
import { fingerprintBuildFiles } from './build-files.js'
import { baseImagesOf } from './build-reads.js'
import { contextServicesOf, recipeOf } from './build-recipe.js'
import type { BuildFacts, BuiltImage } from './builds.js'
import { mountPointsOf } from './runtime-paths.js'

export type Watched = Pick<BuiltImage, 'recipe' | 'files' | 'baseImages' | 'changedFile'>

/** All that OnChange compares. */
export async function watchBuild(
  site: Site,
  facts: BuildFacts,
  { service, inputs }: ImageDefinition,
  classicBuilder: boolean,
): Promise<Watched> {
  const { dir } = site.checkout
  const build = facts.model.services[service]?.build
  const unlisted = unlistedBases(site, facts, build)
  const builds = [...(build ? [build] : []), ...unlisted]
  const names = unique(builds.flatMap(baseImagesOf))
  const bases = await facts.inspectBases(names)
  const { files: built, pulled } = facts.record.images[service] ?? {}
  // Files that differ from those of the last build are read in any case, to tell which they are.
  const contents = Object.entries(facts.contents).filter(([, content]) => pulled || content === built)
  const files = fingerprintBuildFiles(
    {
      checkoutDir: dir,
      build,
      inputs,
      classicBuilder,
      baseHasOnbuild: [...bases.values()].some(({ hasOnbuild }) => hasOnbuild),
      baseBuilds: unlisted,
      runtimePaths: { mountPoints: mountPointsOf(facts.model), dataFolders: dataFoldersOf(site, facts) },
    },
    Object.fromEntries(contents),
  )
  const changed = files.doubt === undefined && built !== undefined && built !== files.content && files.digests
  return {
    recipe: recipeOf(build, unlisted),
    files,
    baseImages: Object.fromEntries(names.map((name) => [name, bases.get(name)?.id])),
    changedFile: changed ? (await import('./file-lists.js')).changeSinceBuild(dir, service, built, changed) : undefined,
  }
}

/** The builds behind `service:` contexts that have no policy of their own. Compose runs them as part of this one. */
function unlistedBases({ definition }: Site, { model }: BuildFacts, build: Build | undefined): Build[] {
  const isUnlisted = (name: string): boolean => !definition.images?.some(({ service }) => service === name)
  const names = new Set(contextServicesOf(build).filter(isUnlisted))
  // Iterating a Set reaches what is added to it.
  for (const name of names)
    for (const next of contextServicesOf(model.services[name]?.build).filter(isUnlisted)) names.add(next)
  return [...names].flatMap((name) => model.services[name]?.build ?? [])
}

function dataFoldersOf({ checkout: { dir }, definition }: Site, { model, record }: BuildFacts): string[] {
  const daemon = { containers: [], volumes: [], daemon: { id: '', root: '' } }
  const stores = listFolderStores({ dir, name: model.name, model, definition, record, ...daemon })
  return stores.map(({ source }) => resolve(dir, source))
}
