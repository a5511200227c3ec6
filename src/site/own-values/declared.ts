import { basename, dirname } from 'node:path'
import { assignmentsIn } from '../../compose/env-file.js'
import { composeFiles, listVariables } from '../../compose/files.js'
import { readOverrideFile } from '../../compose/local-settings/file.js'
import { withoutOwnLines } from '../../compose/local-settings/own-lines.js'
import { withoutOwnValues } from '../../compose/local-settings/own-values.js'
import { type ComposeProject, withVariables } from '../../compose/project.js'
import { readBytesOrEmpty } from '../../lib/files.js'
import type { OwnValues } from '../../state/own-values.js'
import { OWN_FILE, passedFilesFolder } from './marks.js'

/** What the user's own files and shell make of a project. */
export interface Declared {
  /** Only for asking Compose. */
  project: ComposeProject
  /** The Compose files, less any that sitectl has added. */
  files: string[]
  /** The variables that the user's env files set. */
  variables: NodeJS.ProcessEnv
}

/** The project without this checkout's own values. A name from the shell is left out too: it holds for one run only. */
export function declaredProject(plain: ComposeProject, own: OwnValues): Declared {
  const {
    env,
    files: { override },
  } = plain
  const content = Buffer.concat(
    plain.envFiles.flatMap((file) => [withoutOwnLines(readBytesOrEmpty(file)), Buffer.from('\n')]),
  )
  const variables = Object.fromEntries(
    assignmentsIn(content, env).flatMap(({ key, value }) => (value === undefined ? [] : [[key, value]])),
  )
  const isAdded = (file: string): boolean => basename(file) === OWN_FILE || dirname(file) === passedFilesFolder()
  const files = composeFiles(plain, { ...variables, ...env }).loaded.filter((file) => !isAdded(file))
  const ports = (own.ports ?? []).flatMap(({ variable, declared, published }) => {
    if (!variable) return []
    const inShell = env[variable] === published ? undefined : env[variable]
    return [[variable, inShell ?? variables[variable] ?? declared]]
  })
  const project = withVariables(
    { ...plain, standIn: undefined },
    {
      ...Object.fromEntries(ports),
      ...(files.length > 0 && listVariables(files)),
      COMPOSE_PROJECT_NAME: variables.COMPOSE_PROJECT_NAME ?? '',
    },
  )
  const found = files.includes(override) ? readOverrideFile(override) : undefined
  const text = found && withoutOwnValues(found)
  const standIn = text === found?.text ? undefined : { file: override, text: text ?? '' }
  return { project: { ...project, standIn }, files, variables }
}
