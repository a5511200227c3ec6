import { basename, relative } from 'node:path'
import { type CaptureOptions, captureDocker, type Output, type Target } from '../docker/cli.js'
import { unique } from '../lib/lists.js'
import { type ComposeFiles, composeFiles, composeSettings, envFiles, listVariables } from './files.js'

/** What Compose works on when it is run for a checkout. It is read once, so open it again after changing a file. */
export interface ComposeProject extends Target {
  files: ComposeFiles
  /** The files from which Compose takes variables. They need not exist. */
  envFiles: string[]
  /** The variables of those files and of the shell, which wins. */
  settings: NodeJS.ProcessEnv
  /** The name that the settings give. Without one, the Compose files or the folder name the project. */
  name: string | undefined
  profiles: string[]
  /** Compose's global flags, which go into every call. */
  flags: string[]
  /** Text that Compose reads in place of this file, or after all others. It applies only where sitectl asks, not runs. */
  standIn?: { file: string; text: string }
}

export function openProject({ dir, env, signal }: Target, flags: string[] = []): ComposeProject {
  const target = { dir, env, signal }
  const settings = composeSettings(target)
  return {
    ...target,
    files: composeFiles(target, settings),
    envFiles: envFiles(target),
    settings,
    name: settings.COMPOSE_PROJECT_NAME || undefined,
    profiles: (settings.COMPOSE_PROFILES ?? '').split(',').map((name) => name.trim()),
    flags,
  }
}

/** The name goes into the environment, so that a definition's commands get it too. */
export function withName(project: ComposeProject, name: string): ComposeProject {
  return withVariables(project, { COMPOSE_PROJECT_NAME: name })
}

export function withFiles(project: ComposeProject, files: string[]): ComposeProject {
  return withVariables(project, listVariables(files))
}

export function withEnvFiles(project: ComposeProject, files: string[]): ComposeProject {
  return withVariables(project, { COMPOSE_ENV_FILES: files.map((file) => relative(project.dir, file)).join(',') })
}

export function withVariables(project: ComposeProject, variables: NodeJS.ProcessEnv): ComposeProject {
  return {
    ...openProject({ ...project, env: { ...project.env, ...variables } }, project.flags),
    standIn: project.standIn,
  }
}

/** `docker compose WORDS... SERVICES...`, where no service can be taken for a flag. */
export function composeCommand(
  { flags }: Pick<ComposeProject, 'flags'>,
  words: string[],
  services: string[] = [],
): string[] {
  const separator = services.some((service) => service.startsWith('-')) ? ['--'] : []
  return ['docker', 'compose', ...flags, ...words, ...separator, ...services]
}

/** Runs a Compose command for what it prints. */
export function askCompose(
  project: Target & Pick<ComposeProject, 'flags'> & Partial<Pick<ComposeProject, 'files' | 'standIn'>>,
  words: string[],
  options: CaptureOptions = {},
): Promise<Output> {
  const { files, standIn } = project
  const args = composeCommand(project, words).slice(1)
  if (!files || !standIn || options.input !== undefined) return captureDocker(project, args, options)
  const piped = standIn.text === '' ? [] : ['-']
  const listed = unique([...files.loaded, standIn.file]).flatMap((file) => (file === standIn.file ? piped : [file]))
  const env = { ...project.env, ...listVariables(listed) }
  return captureDocker({ ...project, env }, args, { ...options, input: standIn.text })
}

/** Whether one of Compose's on/off settings is on. */
export function isOn(settings: NodeJS.ProcessEnv, name: string): boolean {
  return /^(1|t|true|y)$/i.test(settings[name]?.trim() ?? '')
}

/** The name that Compose gives a project in this folder, unless told another. */
export function folderName(dir: string): string {
  return basename(dir)
    .toLowerCase()
    .replace(/[^a-z0-9_-]/g, '')
    .replace(/^[_-]+/, '')
}
