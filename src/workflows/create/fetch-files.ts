import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { execa } from 'execa'
import { SitectlError } from '../../lib/errors.js'
import { statIfPresent } from '../../lib/files.js'
import { linesOf } from '../../lib/text.js'
import type { Plugin } from '../../plugins/plugin.js'
import type { CreateDefinition } from '../../plugins/schema.js'
import { copyTemplate, templateFolder } from '../../plugins/template.js'

/** Where a site's files come from. */
export type FileSource = { template: string; definition: CreateDefinition } | Repository

interface Repository {
  repo: string
  branch: string | undefined
}

export interface SourceFlags {
  repo?: string
  branch?: string
}

export function fileSourceOf(plugin: Plugin, definition: CreateDefinition, { repo, branch }: SourceFlags): FileSource {
  if (repo) return { repo, branch }
  const { template, docker_compose_repo, docker_compose_branch } = definition
  if (docker_compose_repo && (branch || !template))
    return { repo: docker_compose_repo, branch: branch ?? docker_compose_branch }
  const folder = templateFolder(plugin, definition)
  if (folder && !branch && statIfPresent(folder)?.isDirectory()) return { template: folder, definition }
  const lack =
    folder && !branch
      ? `its template, ${folder}, is not a folder`
      : `it names no ${branch ? 'repository' : 'template or repository'}`
  throw new SitectlError(`${plugin.name}/${definition.name} has no files for a site: ${lack}.`, {
    code: 'TemplateMissing',
    advice: ['Name a repository with --template-repo.'],
  })
}

export async function fetchFiles(source: FileSource, target: string, signal: AbortSignal | undefined): Promise<void> {
  if ('repo' in source) await clone(source, target, signal)
  else copyTemplate(source.template, source.definition, target)
}

/** As the lock file keeps them: the same from any folder, and without a login, since that file is committed. */
export function lastingFlags({ repo, branch }: SourceFlags): SourceFlags {
  if (repo && existsSync(repo)) return { repo: resolve(repo), branch }
  return { repo: repo?.replace(/^(https?:\/\/)[^/]*@/i, '$1').replace(/^(\w+:\/\/[^/:]*):[^/]*@/, '$1@'), branch }
}

async function clone({ repo, branch }: Repository, target: string, signal: AbortSignal | undefined): Promise<void> {
  const git = async (...args: string[]): Promise<void> => {
    const result = await execa('git', args, { stdin: 'ignore', cancelSignal: signal, reject: false })
    if (!result.failed) return
    throw new SitectlError('Could not clone the repository.', {
      code: 'CloneFailed',
      details: result.code === 'ENOENT' ? ['git is not installed.'] : linesOf(result.stderr),
      advice: ['Check --template-repo and --template-branch, then run the command again.'],
    })
  }
  const chosen = branch ? [`--branch=${branch}`] : []
  await git('clone', '--quiet', '--recurse-submodules', '--origin=origin', ...chosen, '--', repo, target)
  // Otherwise the site's first push would go to the template.
  await git('-C', target, 'remote', 'remove', 'origin')
}
