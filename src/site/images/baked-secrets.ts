import { basename, isAbsolute, join, relative } from 'node:path'
import type { Build } from '../../compose/model.js'
import { SitectlError } from '../../lib/errors.js'
import { isWithin, realPathIfPresent, resolveParents, shortPath } from '../../lib/files.js'
import { groupBy, unique } from '../../lib/lists.js'
import { buildReadsOf, fileContextsOf, type Source } from './build-reads.js'
import { dockerfileOf } from './build-recipe.js'
import { ignoreLineFor, patternFilter, readFilter } from './dockerignore.js'
import { pathBelow } from './source-paths.js'

export interface ServiceBuild {
  service: string
  build: Build
}

/** Lines that an ignore file lacks. */
export interface IgnoreLines {
  file: string
  lines: string[]
}

/** A secret file that lies in one context of one build. */
interface Exposure {
  service: string
  secret: string
  line: string
  /** The ignore files that apply, BuildKit's first. The classic builder reads only the last. */
  ignoreFiles: { file: string; hidesIt: boolean }[]
  /** The Dockerfile asks for this very file, so ignoring it would break the build. */
  named: boolean
  copiedWithFolder: boolean
}

/** Throws if a build would copy one of these files along with a whole folder. The files need not exist yet. */
export function checkNoSecretIsBaked(
  dir: string,
  builds: ServiceBuild[],
  secretFiles: string[],
  classicBuilder = false,
): void {
  const exposures = exposuresOf(builds, secretFiles)
  const baked = exposures.flatMap((exposure) => {
    const ignoreFile = exposure.ignoreFiles.at(classicBuilder ? -1 : 0)
    if (!ignoreFile || ignoreFile.hidesIt || exposure.named || !exposure.copiedWithFolder) return []
    return [
      { ...exposure, file: ignoreFile.file, neededBy: serviceThatNeeds(exposures, ignoreFile.file, exposure.secret) },
    ]
  })
  if (baked.length === 0) return
  const short = (file: string): string => shortPath(dir, file)
  throw new SitectlError('A build would copy a generated secret into its image.', {
    code: 'SecretInBuildContext',
    details: [...groupBy(baked, ({ service }) => service)].map(
      ([service, own]) => `${service} would copy ${unique(own.map(({ secret }) => short(secret))).join(', ')}`,
    ),
    advice: unique(
      baked.map(({ service, secret, line, file, neededBy }) =>
        neededBy === undefined
          ? `Add this line to the end of ${short(file)}: ${line}`
          : `Change the Dockerfile of ${service} to copy only what it needs. ${short(file)} cannot list ${short(secret)}, because the build of ${neededBy} asks for it by name.`,
      ),
    ),
  })
}

/** What keeps these files out of every context, with either builder. A file that a Dockerfile asks for stays in. */
export function missingIgnoreLines(builds: ServiceBuild[], secretFiles: string[]): IgnoreLines[] {
  const exposures = exposuresOf(builds, secretFiles)
  const missing = exposures.flatMap(({ secret, line, ignoreFiles }) =>
    ignoreFiles.flatMap(({ file, hidesIt }) =>
      hidesIt || serviceThatNeeds(exposures, file, secret) !== undefined ? [] : [{ file, line }],
    ),
  )
  return [...groupBy(missing, ({ file }) => file)].map(([file, own]) => ({
    file,
    lines: unique(own.map(({ line }) => line)),
  }))
}

function exposuresOf(builds: ServiceBuild[], secretFiles: string[]): Exposure[] {
  return builds.flatMap(({ service, build }) =>
    fileContextsOf(build)
      .filter(isAbsolute)
      .flatMap((context) => {
        const folder = realPathIfPresent(context) ?? context
        const inside = secretFiles.filter((secret) => isWithin(folder, resolveParents(secret)))
        if (inside.length === 0) return []
        const sources = buildReadsOf(build).sources.filter((source) => source.context === context)
        const dockerfile = context === build.context ? dockerfileOf(build) : undefined
        const specific =
          dockerfile === undefined ? [] : [`${dockerfile}.dockerignore`].filter((file) => readFilter(file))
        const filters = [...specific, join(context, '.dockerignore')].map((file) => ({
          file,
          filter: readFilter(file),
        }))
        return inside.map((secret) => {
          const path = relative(folder, resolveParents(secret))
          return {
            service,
            secret,
            line: ignoreLineFor(path),
            ignoreFiles: filters.map(({ file, filter }) => ({ file, hidesIt: filter?.includes(path) === false })),
            named: sources.some((source) => names(source, path)),
            copiedWithFolder: sources.some((source) => copies(source, path)),
          }
        })
      }),
  )
}

function serviceThatNeeds(exposures: Exposure[], ignoreFile: string, secret: string): string | undefined {
  return exposures.find(
    (each) => each.named && each.secret === secret && each.ignoreFiles.some(({ file }) => file === ignoreFile),
  )?.service
}

/** `password*` names a file, but `secrets/*` is a whole folder. */
function names(source: Source, path: string): boolean {
  return pathBelow(source.path, path) === '' && /[^*.]/.test(basename(source.path))
}

function copies(source: Source, path: string): boolean {
  const below = source.copies ? pathBelow(source.path, path) : undefined
  return below !== undefined && patternFilter(source.excludes).includes(below || basename(path))
}
