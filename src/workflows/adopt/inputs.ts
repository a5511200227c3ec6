import { readdirSync } from 'node:fs'
import { basename, isAbsolute, join, posix, relative } from 'node:path'
import { escapePath } from 'tinyglobby'
import type { Mount, Service } from '../../compose/model.js'
import { isWithin, statIfPresent } from '../../lib/files.js'
import { unique } from '../../lib/lists.js'
import { isDependencyFolder } from '../../site/data/stores.js'
import { buildReadsOf, type Source } from '../../site/images/build-reads.js'
import { dockerfileOf } from '../../site/images/build-recipe.js'
import { contextFilter } from '../../site/images/dockerignore.js'
import { sourceEntries } from '../../site/images/source-paths.js'

/** The files from which a build installs dependencies. */
const MANIFEST =
  /^(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|\.(npmrc|yarnrc(\.yml)?)|bun\.lockb|deno\.jsonc?|composer\.json|Gemfile|.*\.(lock|gemspec|csproj)|.*requirements.*\.(txt|in)|Pipfile|pyproject\.toml|setup\.(py|cfg)|environment\.ya?ml|go\.(mod|sum)|Cargo\.toml|mix\.exs|pom\.xml|(build|settings)\.gradle(\.kts)?)$/
const CODE = /\.([cm]?[jt]sx?|py|rb|php|go|rs|exs?|java|vue|svelte|html|s?css)$/
/** How many folders deep a workspace keeps its manifests, as in packages/api/package.json. */
const MANIFEST_DEPTH = 2

type Filter = (path: string) => boolean

/**
 * For a service that mounts its sources over their copy in the image: globs for what the build still depends on.
 * They are relative to the checkout.
 */
export function proposeInputs(dir: string, { build, volumes = [] }: Service): string[] | undefined {
  if (!build) return undefined
  const { sources, certain } = buildReadsOf(build)
  if (!certain || !sources.every(({ context }) => isAbsolute(context))) return undefined
  const globOf = (path: string): string => escapePath(relative(dir, path))
  const parts = sources.map((source) => {
    const { context, path } = source
    const ignore = contextFilter(context, context === build.context ? dockerfileOf(build) : undefined, false)
    const isSent: Filter = (each) => basename(each) !== '.git' && (ignore?.includes(relative(context, each)) ?? true)
    const root = join(context, path)
    const asWritten = posix.join(context === dir ? '' : globOf(context), /[*?[]/.test(path) ? path : escapePath(path))
    if (!statIfPresent(root)?.isDirectory()) {
      const files = [...sourceEntries(context, [path], ignore)].map((entry) => entry.path)
      const isMounted = files.length > 0 && files.every((file) => isMountedCode(source, file, volumes))
      return { isMounted, globs: isMounted ? [] : [asWritten] }
    }
    const mounted = mountedFolders(source, root, volumes)
    const globs = remainderOf(root, mounted, isSent).map((each) =>
      statIfPresent(each)?.isDirectory() ? posix.join(each === dir ? '' : globOf(each), '**') : globOf(each),
    )
    return { isMounted: mounted.length > 0, globs }
  })
  return parts.some(({ isMounted }) => isMounted) ? unique(parts.flatMap(({ globs }) => globs)).sort() : undefined
}

/** A file that is copied by name is usually there for a RUN, unless it is the program itself. */
function isMountedCode({ to }: Source, file: string, mounts: Mount[]): boolean {
  if (typeof to !== 'string' || !CODE.test(file) || MANIFEST.test(basename(file))) return false
  return [to, posix.join(to, basename(file))].some((copy) => mounts.some((mount) => hides(mount, file, copy)))
}

/** The parts of a copied folder that the container sees through a mount instead. */
function mountedFolders({ to }: Source, root: string, mounts: Mount[]): string[] {
  if (typeof to !== 'string') return []
  return mounts.flatMap((mount) => {
    const { source = '' } = mount
    const folder = isWithin(root, source) ? source : root
    const isFolder = statIfPresent(folder)?.isDirectory()
    return isFolder && hides(mount, folder, posix.join(to, relative(root, folder))) ? [folder] : []
  })
}

/** Whether the mount shows `path` in the very place of its copy. */
function hides({ type, source, target }: Mount, path: string, copy: string): boolean {
  if (type !== 'bind' || !source || !isWithin(source, path)) return false
  const shown = posix.resolve('/', target, relative(source, path))
  const place = posix.resolve('/', copy)
  return copy.startsWith('/') ? shown === place : place === '/' || shown.endsWith(place)
}

/** The files and whole folders that no mount hides, and the manifests that one does. */
function remainderOf(path: string, mounted: string[], isSent: Filter): string[] {
  if (mounted.includes(path)) return manifestsIn(path, MANIFEST_DEPTH, isSent)
  if (!mounted.some((folder) => isWithin(path, folder))) return [path]
  return childrenOf(path, isSent).flatMap((child) => remainderOf(child, mounted, isSent))
}

function manifestsIn(folder: string, depth: number, isSent: Filter): string[] {
  return childrenOf(folder, isSent).flatMap((child) => {
    if (!statIfPresent(child)?.isDirectory()) return MANIFEST.test(basename(child)) ? [child] : []
    return depth > 0 && !basename(child).startsWith('.') ? manifestsIn(child, depth - 1, isSent) : []
  })
}

function childrenOf(folder: string, isSent: Filter): string[] {
  try {
    const paths = readdirSync(folder).map((name) => join(folder, name))
    return paths.filter((path) => isSent(path) && !isDependencyFolder(path))
  } catch {
    // A folder that belongs to a container's user holds no sources.
    return []
  }
}
