import { readdirSync, statSync } from 'node:fs'
import { isAbsolute, join } from 'node:path'
import { type Build, hostMounts, type Model, type Service } from '../../compose/model.js'
import { isWithin } from '../../lib/files.js'
import { ifAllowed } from '../../lib/if-allowed.js'
import { groupBy } from '../../lib/lists.js'
import { isDependencyFolder } from '../data/stores.js'
import { buildReadsOf } from '../images/build-reads.js'
import { dockerfileOf } from '../images/build-recipe.js'
import { contextFilter } from '../images/dockerignore.js'
import { sourceEntries } from '../images/source-paths.js'

// The host's files that a service can see. They only serve to explain a failure, so a huge tree is cut short.

const MOST_ENTRIES = 20_000

/** Those that it mounts alone, and those in the checkout's folders that it mounts, the shallowest first. */
export function mountedFiles(dir: string, model: Model, service: Service): string[] {
  const paths = hostMounts(model, service).map(({ path }) => path)
  const files = paths.filter((path) => ifAllowed(() => statSync(path).isFile()))
  const folders = paths.filter((path) => isWithin(dir, path))
  // An array's loop also visits what is added to it meanwhile.
  for (const folder of folders) {
    if (files.length + folders.length > MOST_ENTRIES) break
    for (const entry of ifAllowed(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      const path = join(folder, entry.name)
      if (entry.isFile()) files.push(path)
      else if (entry.isDirectory() && entry.name !== '.git' && !isDependencyFolder(path)) folders.push(path)
    }
  }
  return files
}

/** Those that its Dockerfile reads. */
export function copiedFiles(build: Build): string[] {
  const files: string[] = []
  ifAllowed(() => {
    for (const [context, sources] of groupBy(buildReadsOf(build).sources, (source) => source.context)) {
      if (!isAbsolute(context)) continue
      const filter = contextFilter(context, context === build.context ? dockerfileOf(build) : undefined, false)
      for (const { path, stats } of sourceEntries(
        context,
        sources.map((source) => source.path),
        filter,
      )) {
        if (stats.isFile()) files.push(path)
        if (files.length > MOST_ENTRIES) return
      }
    }
  })
  return files
}
