import { cpSync, existsSync, readdirSync, renameSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { execa } from 'execa'
import { SitectlError } from '../../lib/errors.js'
import { statIfPresent } from '../../lib/files.js'
import { linesOf } from '../../lib/text.js'
import type { Plugin } from '../../plugins/plugin.js'
import type { CreateDefinition } from '../../plugins/schema.js'

/** Where a new site's files come from. */
export type FileSource = { template: string; generated: string[] } | { repo: string; branch: string | undefined }

export interface SourceFlags {
  repo?: string
  branch?: string
}

/** npm leaves .gitignore out of a package, or renames it. */
const GITIGNORE_STAND_INS = ['_gitignore', '.npmignore']

export function fileSourceOf(plugin: Plugin, definition: CreateDefinition, { repo, branch }: SourceFlags): FileSource {
  if (repo) return { repo, branch }
  const { template, docker_compose_repo, docker_compose_branch, init_artifacts = [] } = definition
  if (docker_compose_repo && (branch || !template))
    return { repo: docker_compose_repo, branch: branch ?? docker_compose_branch }
  const folder = template && resolve(dirname(plugin.file), template)
  if (folder && !branch && statIfPresent(folder)?.isDirectory()) {
    // An author who tried the site in the template's folder must not hand every new site the same secrets.
    return {
      template: folder,
      generated: init_artifacts.flatMap(({ path, value_from, copy_from }) =>
        value_from || copy_from ? [resolve(folder, path)] : [],
      ),
    }
  }
  const lack =
    folder && !branch
      ? `its template, ${folder}, is not a folder`
      : `it names no ${branch ? 'repository' : 'template or repository'}`
  throw new SitectlError(`${plugin.name}/${definition.name} cannot make a site: ${lack}.`, {
    code: 'TemplateMissing',
    advice: ['Name a repository with --template-repo.'],
  })
}

export async function fetchFiles(source: FileSource, target: string, signal: AbortSignal | undefined): Promise<void> {
  if ('repo' in source) return clone(source, target, signal)
  cpSync(source.template, target, {
    recursive: true,
    dereference: true,
    filter: (path) => !source.generated.includes(path),
  })
  for (const standIn of GITIGNORE_STAND_INS) {
    const found = readdirSync(target, { recursive: true, withFileTypes: true }).filter(({ name }) => name === standIn)
    for (const { parentPath } of found) {
      if (!existsSync(join(parentPath, '.gitignore')))
        renameSync(join(parentPath, standIn), join(parentPath, '.gitignore'))
    }
  }
}

async function clone(
  { repo, branch }: SourceFlags & { repo: string },
  target: string,
  signal: AbortSignal | undefined,
): Promise<void> {
  const args = [
    'clone',
    '--quiet',
    '--recurse-submodules',
    ...(branch ? [`--branch=${branch}`] : []),
    '--',
    repo,
    target,
  ]
  const result = await execa('git', args, { stdin: 'ignore', cancelSignal: signal, reject: false })
  if (!result.failed) return
  throw new SitectlError('Could not clone the repository.', {
    code: 'CloneFailed',
    details: result.code === 'ENOENT' ? ['git is not installed.'] : linesOf(result.stderr),
    advice: ['Check --template-repo and --template-branch, then run the command again.'],
  })
}
