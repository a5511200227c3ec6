import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { loadProject } from '../../compose/load.js'
import { splitLocalSettings } from '../../compose/local-settings/document.js'
import { readOverrideFile } from '../../compose/local-settings/file.js'
import { ownLinesIn } from '../../compose/local-settings/own-lines.js'
import type { Model } from '../../compose/model.js'
import { type ComposeProject, folderName, withVariables } from '../../compose/project.js'
import { readBytesOrEmpty } from '../../lib/files.js'
import { FROM_FOLDER, type OwnValues, ownValue } from '../../state/own-values.js'
import { declaredProject } from './declared.js'
import { OWN_FILE } from './marks.js'
import { placeOwnValues } from './place.js'

/** A checkout's own values, as today's files take them. */
export interface Applied {
  /** It has the variables that bring them about. */
  project: ComposeProject
  own: OwnValues
  /** The name that the files or the folder give, and whether it is the folder's. */
  declaredName: string
  isFolderName: boolean
  /** The variables that plain Compose has to be given, since no file can hold them. */
  passed: string[]
}

export interface ApplyOptions {
  /** Write nothing. The project can then be asked about, but not run. */
  preview?: boolean
}

/** Brings the local settings in step with the record and the Compose files. Without a record, they keep the names of data. */
export async function applyOwnValues(
  plain: ComposeProject,
  recorded: OwnValues | undefined,
  options: ApplyOptions,
): Promise<Applied> {
  const declared = declaredProject(plain, recorded ?? {})
  const loaded = declared.files.length > 0 ? await loadProject(declared.project, { allProfiles: true }) : undefined
  const known = loaded?.model ?? loaded?.outline
  const declaredName = declared.project.name ?? known?.name ?? folderName(plain.dir)
  const isFolderName = !declared.project.name && declaredName === folderName(plain.dir)
  const own = recorded ?? namesInFiles(plain, known, isFolderName ? FROM_FOLDER : declaredName)
  const name = ownValue(own.names, declaredName) ?? (isFolderName ? own.names?.[FROM_FOLDER] : undefined)
  const applied = { own, declaredName, isFolderName }
  const ownName = name === declaredName ? undefined : name
  // While the files cannot be read, the settings stay as they are.
  if (!known || loaded?.raw) {
    const variables = ownName && !plain.env.COMPOSE_PROJECT_NAME ? { COMPOSE_PROJECT_NAME: ownName } : {}
    return { ...applied, project: withVariables(plain, variables), passed: [] }
  }
  return { ...applied, ...(await placeOwnValues({ ...options, plain, declared, model: known, own, name: ownName })) }
}

function namesInFiles({ dir, files, envFiles }: ComposeProject, model: Model | undefined, key: string): OwnValues {
  const settings = [files.override, join(dir, OWN_FILE)]
    .filter((file) => existsSync(file))
    .flatMap((file) => splitLocalSettings(readOverrideFile(file)).settings.filter(({ isOwn }) => isOwn))
  const inEnvFile = envFiles.map((file) => ownLinesIn(readBytesOrEmpty(file)).COMPOSE_PROJECT_NAME).findLast(Boolean)
  const name = inEnvFile ?? settings.find(({ path }) => path.join() === 'name')?.value
  const volumes = settings.flatMap(({ path: [section, volume = ''], value }) => {
    const declared = section === 'volumes' && model?.volumes?.[volume]?.name
    return declared ? [[declared, String(value)]] : []
  })
  return { names: name ? { [key]: String(name) } : {}, volumes: Object.fromEntries(volumes) }
}
