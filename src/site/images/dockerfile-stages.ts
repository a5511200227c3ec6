import { posix } from 'node:path'
import { expandVariables } from '../../lib/variables.js'
import { type Instruction, instructionsOf, wordsOf } from './dockerfile-instructions.js'

const READS_NOTHING = /^(CMD|ENTRYPOINT|EXPOSE|HEALTHCHECK|LABEL|MAINTAINER|SHELL|STOPSIGNAL|USER|VOLUME)$/
/** The builder sets these, for a platform that only it knows. */
const PLATFORM_ARG = /^(BUILD|TARGET)(PLATFORM|OS|OSVERSION|ARCH|VARIANT|STAGE)$/
const REMOTE_SOURCE = /^(https?:\/\/|git@|git:\/\/|ssh:\/\/)/

/** A word whose value only the builder knows. */
export const UNKNOWN = Symbol('unknown')
export type Word = string | typeof UNKNOWN

export interface Stage {
  /** In lower case, as Docker compares it. */
  name: string | undefined
  base: Word
  reads: Read[]
  /** What its ONBUILD instructions read, in the stages that are built from it. */
  onbuild: Read[]
}

/** One source of a COPY, an ADD or a mount. */
export interface Read {
  /** A stage, a named context or an image. Absent for the main context. */
  from: Word | undefined
  path: Word
  /** Whether all of it is put into the image, rather than mounted or searched. */
  copies: boolean
  /** The patterns of `--exclude`. */
  excludes: string[]
  /** Where a COPY or ADD puts it. Relative if that depends on the base image's WORKDIR. */
  to?: Word
}

export interface Stages {
  stages: Stage[]
  /** False when some line may mean something else to the builder. */
  understood: boolean
}

/** A variable that is declared but has no value is `undefined`. */
interface Scope {
  args: Map<string, Word | undefined>
  env: Map<string, Word>
  workdir?: Word
}

/** The stages of a Dockerfile and what each reads, with variables filled in from the `given` build args. */
export function parseStages(dockerfile: string, given: Record<string, string | null>): Stages {
  const global: Scope = { args: new Map(), env: new Map() }
  const scopes = new Map<string, Scope>()
  const stages: Stage[] = []
  let scope = global
  let understood = true
  for (const instruction of instructionsOf(dockerfile)) {
    const { keyword, text, onbuild } = instruction
    const stage = stages.at(-1)
    if (stage && onbuild) stage.onbuild.push(...readsOf(instruction, { args: new Map(), env: new Map() }))
    else if (stage && ['COPY', 'ADD', 'RUN'].includes(keyword)) stage.reads.push(...readsOf(instruction, scope))
    else if (keyword === 'ARG') declareArgs(text, scope, global, given)
    else if (keyword === 'ENV') declareEnv(text, scope)
    else if (keyword === 'WORKDIR') scope.workdir = inWorkdir(text, scope)
    else if (keyword === 'FROM') {
      const [, image, name] = /^(\S+)(?:\s+as\s+(\S+))?$/i.exec(text) ?? []
      const base = image === undefined ? UNKNOWN : expand(image, global, undeclaredGlobal)
      const inherited = base === UNKNOWN ? undefined : scopes.get(base.toLowerCase())
      scope = { args: new Map(inherited?.args), env: new Map(inherited?.env), workdir: inherited?.workdir }
      if (name) scopes.set(name.toLowerCase(), scope)
      stages.push({ name: name?.toLowerCase(), base, reads: [], onbuild: [] })
    } else understood &&= READS_NOTHING.test(keyword)
  }
  return { stages, understood }
}

function declareArgs(text: string, scope: Scope, global: Scope, given: Record<string, string | null>): void {
  for (const [name, written] of wordsOf(text).map(assignmentOf)) {
    const fallback =
      written === undefined
        ? (global.args.get(name) ?? scope.args.get(name) ?? undeclaredGlobal(name))
        : expand(written, scope, scope === global ? undeclaredGlobal : undefined)
    scope.args.set(name, (Object.hasOwn(given, name) ? given[name] : undefined) ?? fallback)
    // The builders disagree on whether an earlier ENV wins.
    if (scope.env.has(name)) scope.env.set(name, UNKNOWN)
  }
}

/** All values of one ENV see the variables as they were before it. */
function declareEnv(text: string, scope: Scope): void {
  const [, name, rest] = /^([^\s=]+)\s+(.*)/s.exec(text) ?? []
  const written = name === undefined ? wordsOf(text).map(assignmentOf) : [[name, rest] as const]
  const values = written.map(([key, value = '']) => [key, expand(value, scope)] as const)
  for (const [key, value] of values) scope.env.set(key, value)
}

function assignmentOf(word: string): [name: string, value: string | undefined] {
  const [, name = '', value] = /^([^=]*)(?:=(.*))?/s.exec(word) ?? []
  return [name, value]
}

function undeclaredGlobal(name: string): Word | undefined {
  return PLATFORM_ARG.test(name) ? UNKNOWN : undefined
}

function readsOf(instruction: Instruction, scope: Scope): Read[] {
  if (['COPY', 'ADD'].includes(instruction.keyword)) return copyReads(instruction, scope)
  return flagValues(instruction, 'mount').flatMap((mount) => mountReads(mount, scope))
}

function copyReads(instruction: Instruction, scope: Scope): Read[] {
  const [from] = flagValues(instruction, 'from').map((value) => expand(value, scope))
  const patterns = flagValues(instruction, 'exclude').map((value) => expand(value, scope))
  const excludes = patterns.filter((each) => each !== UNKNOWN)
  const words = jsonList(instruction.text) ?? instruction.text.split(/\s+/)
  const to = inWorkdir(words.at(-1) ?? '', scope)
  const paths = words
    .slice(0, -1)
    .filter((word) => !word.startsWith('<<'))
    .map((word) => expand(word, scope))
    .filter((path) => path === UNKNOWN || !REMOTE_SOURCE.test(path))
  return paths.map((path) => {
    // With --parents, "**" searches a folder to any depth.
    const searched = path !== UNKNOWN && path.includes('**') ? path.replace(/[^/]*\*\*.*/, '') : undefined
    return { from, path: searched ?? path, copies: searched === undefined, excludes, to }
  })
}

function inWorkdir(text: string, scope: Scope): Word {
  const { workdir = '.' } = scope
  const path = expand(text, scope)
  if (path === UNKNOWN || path.startsWith('/')) return path
  return workdir === UNKNOWN ? UNKNOWN : posix.join(workdir, path)
}

function mountReads(mount: string, scope: Scope): Read[] {
  // The options are a line of CSV, where quotes change what a comma means.
  if (/["\\]/.test(mount)) return [{ from: UNKNOWN, path: UNKNOWN, copies: false, excludes: [] }]
  const options = new Map(
    mount
      .split(',')
      .map(assignmentOf)
      .map(([key, value = '']) => [key.toLowerCase(), expand(value, scope)] as const),
  )
  const type: Word = options.get('type') ?? 'bind'
  const from = options.get('from')
  // A cache can start from a folder too.
  if (type !== UNKNOWN && type.toLowerCase() !== 'bind' && from === undefined) return []
  return [{ from, path: options.get('source') ?? options.get('src') ?? '', copies: false, excludes: [] }]
}

function flagValues({ flags }: Instruction, name: string): string[] {
  return flags.filter((flag) => flag.name === name).map(({ value }) => value)
}

function jsonList(text: string): string[] | undefined {
  try {
    const value: unknown = text.trimStart().startsWith('[') ? JSON.parse(text) : undefined
    return Array.isArray(value) ? value.map(String) : undefined
  } catch {
    return undefined
  }
}

/** By default a variable that the Dockerfile does not declare is unknown, since the base image may set it. */
function expand(text: string, scope: Scope, undeclared: (name: string) => Word | undefined = () => UNKNOWN): Word {
  const literal = /^'([^']*)'$/.exec(text)?.[1]
  if (literal !== undefined) return literal
  if (/[\\'`]/.test(text) || text.split('"').length % 2 === 0) return UNKNOWN
  let isKnown = true
  const expanded = expandVariables(text.replaceAll('"', ''), (name) => {
    const value = scope.env.get(name) ?? (scope.args.has(name) ? scope.args.get(name) : undeclared(name))
    if (value !== UNKNOWN) return value
    isKnown = false
    return undefined
  })
  return isKnown && !expanded.includes('$') ? expanded : UNKNOWN
}
