import { accessSync, constants, readdirSync, statSync } from 'node:fs'
import { delimiter, isAbsolute, join } from 'node:path'
import { unique } from '../lib/lists.js'
import { packageRoot } from '../lib/package-root.js'
import { candidateOf, readInstalled } from './installed.js'
import type { Candidate } from './plugin.js'

const EXECUTABLE_PREFIX = 'sitectl-'

export function installedCandidates(): Candidate[] {
  return readInstalled().map(candidateOf)
}

export function bundledCandidates(): Candidate[] {
  const folder = join(packageRoot(), 'plugins')
  const entries = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory())
  return entries.map(({ name }) => ({ source: 'bundled', path: join(folder, name), label: name }))
}

export function executableCandidate(name: string): Candidate | undefined {
  const label = EXECUTABLE_PREFIX + name
  const path = pathFolders()
    .map((folder) => join(folder, label))
    .find(isExecutable)
  return path === undefined ? undefined : { source: 'executable', path, label }
}

export function executableCandidates(): Candidate[] {
  const labels = pathFolders()
    .flatMap(namesIn)
    .filter((name) => name.startsWith(EXECUTABLE_PREFIX))
  return unique(labels)
    .sort()
    .flatMap((label) => executableCandidate(label.slice(EXECUTABLE_PREFIX.length)) ?? [])
}

/** A relative entry would let a checkout supply a program. */
function pathFolders(): string[] {
  return unique((process.env.PATH ?? '').split(delimiter).filter(isAbsolute))
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder)
  } catch {
    return []
  }
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK)
    return statSync(path).isFile()
  } catch {
    return false
  }
}
