import { readFileSync, realpathSync, statSync } from 'node:fs'
import { composePrograms, dockerPrograms, LARGEST_SCRIPT } from '../../docker/client.js'
import { findOverride } from '../files.js'
import type { Question } from './store.js'

/** Raise it when the rules for finding inputs change, so that no answer which was saved by the old ones opens. */
const RULES = 1
/** Compose reads these without being told to. */
const SETTINGS = /^(COMPOSE_|DOCKER_|HOME$|PWD$)/
const LARGEST_FILE = 16 * 1024 * 1024

/** A reason why an answer cannot be saved, or a saved one trusted. */
export class Doubt extends Error {}

export interface Inputs {
  /** While these stay the same, so does Compose's answer. They hold secrets. */
  facts: unknown
  /** What each of the files holds. */
  texts: (string | undefined)[]
  /** Whether a variable of this name is among the facts, or would be if it were set. */
  covers(name: string): boolean
}

/** Files count by their content, since a change can keep both size and time. Throws in case of doubt. */
export function readInputs({ target, project, words, input }: Question, files: string[]): Inputs {
  const plugins = composePrograms(target)
  if (plugins.length === 0) throw new Doubt('Compose is in no known place')
  const programs = [...dockerPrograms(target), ...plugins].map(describeProgram)
  const contents = files.map(describeFile)
  const text = [input, project?.standIn?.text, ...[...programs, ...contents].map((each) => each.text)].join('\n')
  // Any word counts, since a bare name in a list or an env file also takes its value from the shell.
  const mentioned = new Set(text.match(/\w+/g))
  const covers = (name: string): boolean =>
    SETTINGS.test(name) ||
    mentioned.has(name) ||
    (/\W/.test(name) && text.includes(Buffer.from(name).toString('latin1')))
  const variables = Object.entries(target.env)
    .filter(([name, value]) => value !== undefined && covers(name) && (project || name !== 'PWD'))
    .sort(([a], [b]) => (a < b ? -1 : 1))
  const chosen = project && [
    project.dir,
    project.flags,
    project.standIn,
    project.files.loaded,
    project.envFiles,
    findOverride(project.dir),
  ]
  return {
    facts: [RULES, words, input, chosen, programs, contents, variables],
    texts: contents.map(({ text }) => text),
    covers,
  }
}

/** Throws for what cannot be read twice with the same result, such as a pipe. */
export function describeFile(path: string): { path: string; realPath?: string; text?: string } {
  const stats = statSync(path, { throwIfNoEntry: false })
  if (!stats) return { path }
  const realPath = realpathSync.native(path)
  if (stats.isDirectory()) return { path, realPath }
  if (!stats.isFile() || stats.size > LARGEST_FILE) throw new Doubt(`${path} is no ordinary file`)
  // Unlike UTF-8, this tells all bytes apart.
  return { path, realPath, text: readFileSync(path, 'latin1') }
}

function describeProgram(path: string): { stamp: string; text?: string } {
  const { ino, size, mtimeMs, ctimeMs } = statSync(path)
  const stamp = [path, ino, size, mtimeMs, ctimeMs].join()
  return size > LARGEST_SCRIPT ? { stamp } : { stamp, text: describeFile(path).text }
}
