import { readFileSync } from 'node:fs'
import { type ComposeProject, folderName, openProject, withName } from '../../compose/project.js'
import { listContainers } from '../../docker/containers.js'
import { withEngine } from '../../docker/engine.js'
import { unlessMissing } from '../../lib/files.js'
import type { Checkout } from '../../state/checkout.js'
import { blankRecord, readRecord } from '../../state/record.js'
import { isSameFolder } from './folders.js'
import { projectName } from './identify.js'
import { mayKeepName } from './kept-name.js'

/**
 * A short cut past `identify`, for commands that are typed all day. It answers only where the files leave no doubt about
 * the name and, with `checkOwner`, where this very folder started every container. Otherwise the result is `undefined`.
 */
export async function knownProject(checkout: Checkout, checkOwner: boolean): Promise<ComposeProject | undefined> {
  const { dir } = checkout
  const project = openProject(checkout)
  const stored = readRecord(dir)
  if (stored === 'damaged' || (stored ? isSameFolder(stored, dir) === false : mayKeepName(dir))) return undefined
  const record = stored ?? blankRecord(dir)
  const modelName = project.name ?? certainName(project, record.project?.name)
  if (!modelName) return undefined
  const { name = modelName, keepsName } = projectName({ dir, record, setName: project.name, modelName })
  if (checkOwner) {
    const containers = await withEngine(project, (engine) => listContainers(engine, name))
    if (!containers.every(({ workingDir = dir }) => workingDir === dir)) return undefined
  }
  return keepsName ? withName(project, name) : project
}

/** The folder's name when no file can have a top-level `name`, or the recorded one when the last says just that. */
function certainName({ dir, files, settings }: ComposeProject, recorded: string | undefined): string | undefined {
  const texts = files.loaded.map((file) => unlessMissing(file, (path) => readFileSync(path, 'utf8')) ?? '')
  const isPlainYaml = (text: string): boolean =>
    /^\uFEFF?(services|include|name):/m.test(text) && !/^(<<|["'?{]|--- +\S)/m.test(text)
  if (files.listed && settings.COMPOSE_FILE?.includes('/')) return undefined
  if (texts.length === 0 || !texts.every(isPlainYaml)) return undefined
  const last = texts.flatMap((text) => [...text.matchAll(/^\uFEFF?name *:(.*)/gm)]).at(-1)?.[1]
  if (last === undefined) return folderName(dir)
  return last.trim().replace(/^(["'])(.*)\1$/, '$2') === recorded ? recorded : undefined
}
