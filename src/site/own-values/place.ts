// Puts a checkout's own values where plain Compose finds them too, as far as an untracked file can hold them.
import { existsSync } from 'node:fs'
import { delimiter, join, relative } from 'node:path'
import { readEnvFile } from '../../compose/env-file.js'
import { listVariables } from '../../compose/files.js'
import type { LocalSetting } from '../../compose/local-settings/document.js'
import { readOverrideFile } from '../../compose/local-settings/file.js'
import { ownLinesIn, withOwnLines } from '../../compose/local-settings/own-lines.js'
import { withOwnSettings } from '../../compose/local-settings/own-values.js'
import type { Model } from '../../compose/model.js'
import { type ComposeProject, withVariables } from '../../compose/project.js'
import { isWithin, realPathIfReachable, statIfPresent } from '../../lib/files.js'
import { digest } from '../../lib/fingerprint.js'
import { trackedFiles } from '../../lib/git.js'
import { unique } from '../../lib/lists.js'
import type { OwnValues } from '../../state/own-values.js'
import type { Applied, ApplyOptions } from './apply.js'
import type { Declared } from './declared.js'
import { hasOwnLines, isMarked, OWN_FILE, passedFilesFolder } from './marks.js'
import { portsInEffect, settingsFor } from './settings.js'

export interface Request extends ApplyOptions {
  plain: ComposeProject
  declared: Declared
  model: Model
  own: OwnValues
  /** The project's, if it is not the declared one. */
  name: string | undefined
}

/** `undefined` is no file. */
export interface Edit {
  path: string
  content: Buffer | undefined
}

interface Layout {
  edits: Edit[]
  /** The file with the settings, and its text. */
  standIn: ComposeProject['standIn']
  variables: Record<string, string>
  passed: string[]
}

export async function place(request: Request): Promise<Pick<Applied, 'project' | 'passed'>> {
  const { plain, preview } = request
  const candidates = [plain.files.override, envFileOf(plain)]
  // A file that already holds its values needs no word from git.
  const assumed = layOut(
    request,
    [candidates[0] ?? ''].filter(isMarked).concat(candidates.slice(1).filter(hasOwnLines)),
  )
  const isSettled = assumed.edits.length === 0 && assumed.passed.length === 0
  const { edits, standIn, variables, passed } = isSettled
    ? assumed
    : layOut(request, await untracked(plain.dir, candidates))
  if (!preview && edits.length > 0) await (await import('./write.js')).writeEdits(plain.dir, edits)
  const project = withVariables(plain, variables)
  return { project: { ...project, standIn: preview && edits.length > 0 ? standIn : undefined }, passed }
}

/** `free` are the files that may be written. */
function layOut({ plain, declared, model, own, name, provisional }: Request, free: string[]): Layout {
  const { dir, env, files } = plain
  const envFile = envFileOf(plain)
  const hasEnvFile = free.includes(envFile) && !provisional
  const moves = portsInEffect(model, own)
  const byVariable = moves.filter(
    ({ variable, published }) => variable && hasEnvFile && (env[variable] ?? published) === published,
  )
  const literal = moves.filter((each) => !byVariable.includes(each))
  const settings = settingsFor(model, own, literal, name ?? model.name)
  const named: LocalSetting[] = name ? [{ path: ['name'], value: name }, ...settings] : settings

  const isListed = env.COMPOSE_FILE !== undefined
  const loadsOverride = declared.files.includes(files.override) || (!isListed && !declared.variables.COMPOSE_FILE)
  const inOverride = free.includes(files.override) && loadsOverride && (!isListed || isMarked(files.override))
  const inOwnFile = !inOverride && !isListed && hasEnvFile
  const passedFile = join(passedFilesFolder(), `${digest(dir)}-${digest(declared.files)}.yml`)
  const file = inOverride ? files.override : inOwnFile ? join(dir, OWN_FILE) : passedFile
  const text = withOwnSettings(readOverrideFile(file), inOverride || settings.length > 0 ? named : [])
  const isAdded = !inOverride && text !== undefined
  const loaded = unique([...declared.files, file]).filter((each) => each !== file || text !== undefined)

  const ports = moves.flatMap(({ variable, published }) => (variable ? [[variable, published] as const] : []))
  const values = { ...(name && { COMPOSE_PROJECT_NAME: name }), ...Object.fromEntries(ports) }
  const before = readEnvFile(envFile)
  const list = isListed ? ownLinesIn(before).COMPOSE_FILE : isAdded ? listWithOwnFile(plain, declared) : undefined
  const after = withOwnLines(before, { ...values, ...(list && { COMPOSE_FILE: list }) })
  const edits: Edit[] = [
    { path: file, content: text === undefined ? undefined : Buffer.from(text) },
    ...(hasEnvFile && !after.equals(before) ? [{ path: envFile, content: after.length > 0 ? after : undefined }] : []),
    ...(isListed || inOwnFile || !isMarked(join(dir, OWN_FILE))
      ? []
      : [{ path: join(dir, OWN_FILE), content: undefined }]),
  ]

  const needsList = isAdded || isListed || plain.settings.COMPOSE_FILE !== declared.variables.COMPOSE_FILE
  const variables = {
    ...values,
    // A name from the shell or a context is the user's choice.
    ...(env.COMPOSE_PROJECT_NAME && { COMPOSE_PROJECT_NAME: env.COMPOSE_PROJECT_NAME }),
    ...(needsList && listVariables(loaded.map((each) => (isWithin(dir, each) ? relative(dir, each) : each)))),
  }
  const isNameHeld = hasEnvFile || (inOverride && !declared.variables.COMPOSE_PROJECT_NAME)
  const passed = [
    ...(name && !isNameHeld ? ['COMPOSE_PROJECT_NAME'] : []),
    ...(isAdded && !inOwnFile ? ['COMPOSE_FILE'] : []),
    ...literal.flatMap(({ variable }) => variable ?? []),
  ]
  return { edits: edits.filter(isChange), standIn: { file, text: text ?? '' }, variables, passed }
}

/** The one whose values win. */
function envFileOf({ dir, envFiles }: ComposeProject): string {
  return envFiles.findLast((file) => existsSync(file)) ?? envFiles.at(-1) ?? join(dir, '.env')
}

function listWithOwnFile({ dir }: ComposeProject, { files, variables }: Declared): string {
  const first = variables.COMPOSE_FILE ? [`\${COMPOSE_FILE}`] : files.map((file) => relative(dir, file))
  return [...first, OWN_FILE].join(variables.COMPOSE_PATH_SEPARATOR || delimiter)
}

function isChange({ path, content }: Edit): boolean {
  return content ? !content.equals(readEnvFile(path)) : existsSync(path)
}

/** A link to a file outside the checkout may be another checkout's file too. */
async function untracked(dir: string, files: string[]): Promise<string[]> {
  const realOf = (file: string): string => realPathIfReachable(file) ?? file
  const inside = files.filter((file) => isWithin(dir, realOf(file)) && !statIfPresent(file)?.isDirectory())
  const tracked = await trackedFiles(inside.map(realOf))
  return inside.filter((file) => !tracked.includes(realOf(file)))
}
