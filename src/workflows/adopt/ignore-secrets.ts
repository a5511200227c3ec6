import { relative, resolve } from 'node:path'
import type { Model } from '../../compose/model.js'
import { isWithin } from '../../lib/files.js'
import { addToIgnoreFile } from '../../lib/gitignore.js'
import { type IgnoreLines, missingIgnoreLines } from '../../site/images/baked-secrets.js'

/** The lines that keep these files out of the builds, for the ignore files inside the checkout. Paths are relative. */
export function dockerignoreChanges(dir: string, { services }: Model, secretFiles: string[]): IgnoreLines[] {
  const builds = Object.entries(services).flatMap(([service, { build }]) => (build ? [{ service, build }] : []))
  return missingIgnoreLines(builds, secretFiles)
    .filter(({ file }) => isWithin(dir, file))
    .map(({ file, lines }) => ({ file: relative(dir, file), lines }))
}

export function addToDockerignore(dir: string, changes: IgnoreLines[]): void {
  for (const { file, lines } of changes) addToIgnoreFile(resolve(dir, file), lines)
}
