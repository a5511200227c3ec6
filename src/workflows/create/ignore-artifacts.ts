import { existsSync } from 'node:fs'
import { join, relative } from 'node:path'
import { composeFiles } from '../../compose/files.js'
import { SitectlError } from '../../lib/errors.js'
import { gitRootOf } from '../../lib/git.js'
import { excludeFromGit } from '../../lib/git-exclude.js'
import { addToGitignore, unignored } from '../../lib/gitignore.js'
import { unique } from '../../lib/lists.js'
import type { CreateDefinition } from '../../plugins/schema.js'
import { generatedPaths } from '../../plugins/template.js'
import { filesWithGeneratedValues } from '../../site/artifacts/kinds.js'
import { optionsArtifact } from '../../site/options.js'
import type { Checkout } from '../../state/checkout.js'
import { addToDockerignore, dockerignoreChanges } from '../adopt/ignore-secrets.js'
import { surveyProject } from '../adopt/survey.js'

/** Keeps a definition's artifacts and options out of git, and its generated secrets out of builds. */
export async function ignoreArtifacts(
  checkout: Checkout,
  definition: CreateDefinition,
  more: string[] = [],
): Promise<void> {
  const { dir } = checkout
  const { init_artifacts: artifacts = [] } = definition
  const others = definition.options?.length ? [optionsArtifact(definition).path] : []
  const paths = unique([...artifacts.map(({ path }) => path), ...generatedPaths(definition), ...others, ...more])
  addToGitignore(dir, await unignored(dir, paths))
  await excludeFromGit(paths.map((path) => join(dir, path)))
  const secretFiles = filesWithGeneratedValues(dir, artifacts)
  if (secretFiles.length === 0) return
  // The next reconcile reports a project that cannot load, and stops a build that would copy a secret.
  const survey = await surveyProject(checkout).catch((error: unknown) => {
    if (!(error instanceof SitectlError) || checkout.signal?.aborted) throw error
  })
  if (survey) addToDockerignore(dir, dockerignoreChanges(dir, survey.model, secretFiles))
}

/** Before `git init` there is no info/exclude, so the first commit would take the override file that sitectl makes. */
export function futureLocalSettings(checkout: Checkout): string[] {
  const { override } = composeFiles(checkout)
  return gitRootOf(checkout.dir) || existsSync(override) ? [] : [relative(checkout.dir, override)]
}
