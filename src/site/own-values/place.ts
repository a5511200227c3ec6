// Puts a checkout's own values where plain Compose finds them too, as far as an untracked file can hold them.
import { existsSync } from 'node:fs'
import { delimiter, join, relative } from 'node:path'
import { listVariables } from '../../compose/files.js'
import type { LocalSetting } from '../../compose/local-settings/document.js'
import { readOverrideFile } from '../../compose/local-settings/file.js'
import { ownLinesIn, withOwnLines } from '../../compose/local-settings/own-lines.js'
import { withOwnSettings, withoutOwnValues } from '../../compose/local-settings/own-values.js'
import type { Model } from '../../compose/model.js'
import { type ComposeProject, withVariables } from '../../compose/project.js'
import { isWithin, readBytesOrEmpty, realPathIfReachable, shortPath, statIfPresent } from '../../lib/files.js'
import { digest } from '../../lib/fingerprint.js'
import { trackedFiles } from '../../lib/git.js'
import { unique } from '../../lib/lists.js'
import type { MovedPort, OwnValues } from '../../state/own-values.js'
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

/** The Compose file that gets the settings. A `passed` one lies outside the checkout, where only sitectl finds it. */
interface SettingsFile {
  kind: 'override' | 'own' | 'passed'
  path: string
  /** `undefined` when there is nothing for it to hold. */
  text: string | undefined
}

/** Where the values go. */
interface Placement {
  file: SettingsFile
  /** Absent when it may not be written. */
  envFile: string | undefined
  /** The variables for the name and the ports. */
  values: Record<string, string>
  /** The moved ports that no variable in the env file brings about. */
  literalPorts: MovedPort[]
}

export async function placeOwnValues(request: Request): Promise<Pick<Applied, 'project' | 'passed'>> {
  const { plain, preview } = request
  const [override, envFile] = [plain.files.override, envFileOf(plain)]
  // Git is asked only if something must change: a file that already holds own values counts as writable.
  const assumed = layOut(request, [...[override].filter(isMarked), ...[envFile].filter(hasOwnLines)])
  const isUpToDate = assumed.edits.length + assumed.passed.length === 0 && (!request.name || hasOwnLines(envFile))
  const { edits, standIn, variables, passed } = isUpToDate
    ? assumed
    : layOut(request, await untracked(plain.dir, [override, envFile]))
  if (!preview && edits.length > 0) await (await import('./write.js')).writeEdits(plain.dir, edits)
  const project = withVariables(plain, variables)
  return { project: { ...project, standIn: preview && edits.length > 0 ? standIn : undefined }, passed }
}

function layOut(request: Request, writable: string[]): Layout {
  const placement = chooseFiles(request, writable)
  const { path, text } = placement.file
  const edits = [
    { path, content: text === undefined ? undefined : Buffer.from(text) },
    ...envFileEdits(request, placement),
    ...unusedOwnFileEdits(request, placement),
    ...unusedOverrideEdits(request, placement, writable),
  ]
  return {
    edits: edits.filter(isChange),
    standIn: { file: path, text: text ?? '' },
    variables: variablesFor(request, placement),
    passed: passedVariables(request, placement),
  }
}

function chooseFiles(request: Request, writable: string[]): Placement {
  const { plain, model, own, name } = request
  const envFile = writable.find((file) => file === envFileOf(plain))
  const ports = portsInEffect(model, own)
  const literalPorts = ports.filter(
    ({ variable, published }) => !variable || !envFile || (plain.env[variable] ?? published) !== published,
  )
  const portValues = ports.flatMap(({ variable, published }) => (variable ? [[variable, published] as const] : []))
  const values = { ...(name && { COMPOSE_PROJECT_NAME: name }), ...Object.fromEntries(portValues) }

  const { kind, path } = chooseSettingsFile(request, writable, envFile !== undefined)
  const settings = settingsFor(model, own, literalPorts, name ?? model.name)
  const named: LocalSetting[] = name ? [{ path: ['name'], value: name }, ...settings] : settings
  // A name alone needs no extra file, since a variable can give it.
  const text = withOwnSettings(readOverrideFile(path), kind === 'override' || settings.length > 0 ? named : [])
  return { file: { kind, path, text }, envFile, values, literalPorts }
}

function chooseSettingsFile(
  { plain, declared, name }: Request,
  writable: string[],
  hasEnvFile: boolean,
): Omit<SettingsFile, 'text'> {
  const { override } = plain.files
  const isListed = hasOuterList(plain)
  const loadsOverride = declared.files.includes(override) || (!isListed && !declared.variables.COMPOSE_FILE)
  // Plain Compose would then mix the other checkout's project with this one's volumes.
  const losesName = name && !hasEnvFile && declared.variables.COMPOSE_PROJECT_NAME
  if (writable.includes(override) && loadsOverride && !losesName && (!isListed || isMarked(override)))
    return { kind: 'override', path: override }
  if (!isListed && hasEnvFile) return { kind: 'own', path: join(plain.dir, OWN_FILE) }
  return { kind: 'passed', path: join(passedFilesFolder(), `${digest(plain.dir)}-${digest(declared.files)}.yml`) }
}

function envFileEdits({ plain, declared }: Request, { file, envFile, values }: Placement): Edit[] {
  if (!envFile) return []
  const before = readBytesOrEmpty(envFile)
  const ownList = isAdded(file) ? listWithOwnFile(plain, declared) : undefined
  const list = hasOuterList(plain) ? ownLinesIn(before).COMPOSE_FILE : ownList
  const after = withOwnLines(before, { ...values, ...(list && { COMPOSE_FILE: list }) })
  return after.equals(before) ? [] : [{ path: envFile, content: after.length > 0 ? after : undefined }]
}

/** Deletes sitectl's own Compose file once the settings are in another. */
function unusedOwnFileEdits({ plain }: Request, { file }: Placement): Edit[] {
  const path = join(plain.dir, OWN_FILE)
  return !hasOuterList(plain) && file.kind !== 'own' && isMarked(path) ? [{ path, content: undefined }] : []
}

function unusedOverrideEdits({ plain, declared }: Request, { file }: Placement, writable: string[]): Edit[] {
  const path = plain.files.override
  if (file.kind === 'override' || !writable.includes(path) || !declared.files.includes(path) || !isMarked(path))
    return []
  // It is still in this run's list of files, so it stays, if only empty.
  return [{ path, content: Buffer.from(withoutOwnValues(readOverrideFile(path)) ?? '') }]
}

/** What sitectl's own calls of Compose get. */
function variablesFor({ plain, declared }: Request, { file, values }: Placement): Record<string, string> {
  const { dir, env, settings } = plain
  const loaded = unique([...declared.files, file.path]).filter((each) => each !== file.path || file.text !== undefined)
  const needsList = isAdded(file) || hasOuterList(plain) || settings.COMPOSE_FILE !== declared.variables.COMPOSE_FILE
  return {
    ...values,
    // A name from the shell or a context is the user's choice.
    ...(env.COMPOSE_PROJECT_NAME && { COMPOSE_PROJECT_NAME: env.COMPOSE_PROJECT_NAME }),
    ...(needsList && listVariables(loaded.map((each) => shortPath(dir, each)))),
  }
}

/** The variables that no file holds, so that plain Compose has to be given them. */
function passedVariables({ name }: Request, { file, envFile, literalPorts }: Placement): string[] {
  const isNameHeld = envFile !== undefined || file.kind === 'override'
  return [
    ...(name && !isNameHeld ? ['COMPOSE_PROJECT_NAME'] : []),
    ...(isAdded(file) && file.kind === 'passed' ? ['COMPOSE_FILE'] : []),
    ...literalPorts.flatMap(({ variable }) => variable ?? []),
  ]
}

/** Whether Compose has to be told of this file. */
function isAdded({ kind, text }: SettingsFile): boolean {
  return kind !== 'override' && text !== undefined
}

/** Whether the shell, a context or sitectl.yaml lists the Compose files. A list in the env file then has no effect. */
function hasOuterList({ env }: ComposeProject): boolean {
  return env.COMPOSE_FILE !== undefined
}

/** The one whose values win. A new one goes beside the Compose file, where Compose finds it from either folder. */
function envFileOf({ dir, envFiles }: ComposeProject): string {
  return envFiles.findLast((file) => existsSync(file)) ?? envFiles[0] ?? join(dir, '.env')
}

function listWithOwnFile({ dir }: ComposeProject, { files, variables }: Declared): string {
  const first = variables.COMPOSE_FILE ? [`\${COMPOSE_FILE}`] : files.map((file) => relative(dir, file))
  return [...first, OWN_FILE].join(variables.COMPOSE_PATH_SEPARATOR || delimiter)
}

function isChange({ path, content }: Edit): boolean {
  return content ? !content.equals(readBytesOrEmpty(path)) : existsSync(path)
}

/** A link to a file outside the checkout may be another checkout's file too. */
async function untracked(dir: string, files: string[]): Promise<string[]> {
  const realOf = (file: string): string => realPathIfReachable(file) ?? file
  const inside = files.filter((file) => isWithin(dir, realOf(file)) && !statIfPresent(file)?.isDirectory())
  const tracked = await trackedFiles(inside.map(realOf))
  return inside.filter((file) => !tracked.includes(realOf(file)))
}
