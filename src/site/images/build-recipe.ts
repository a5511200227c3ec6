import { existsSync, readFileSync } from 'node:fs'
import { basename, dirname, isAbsolute, join, resolve } from 'node:path'
import type { Build } from '../../compose/model.js'
import { unlessMissing } from '../../lib/files.js'
import { digest } from '../../lib/fingerprint.js'

/** The fingerprint of a `build` section with its Dockerfile, and of the builds that run as part of it. */
export function recipeOf(build: Build | undefined, parts: Build[] = []): string {
  return digest([build, ...parts].flatMap((each) => [each, each && readDockerfile(each)]))
}

/** The services whose images a build has as `service:` contexts. */
export function contextServicesOf(build: Build | undefined): string[] {
  return Object.values(build?.additional_contexts ?? {}).flatMap((each) => /^service:(.+)/.exec(each)?.[1] ?? [])
}

export function readDockerfile(build: Build): string | undefined {
  const file = dockerfileOf(build)
  return file ? unlessMissing(file, (path) => readFileSync(path, 'utf8')) : build.dockerfile_inline
}

/** There is none on this machine for an inline Dockerfile or a remote context. */
export function dockerfileOf({
  context = '',
  dockerfile = 'Dockerfile',
  dockerfile_inline,
}: Build): string | undefined {
  if (dockerfile_inline !== undefined || !isAbsolute(context)) return undefined
  const file = resolve(context, dockerfile)
  if (basename(file) !== 'Dockerfile' || existsSync(file)) return file
  // Docker falls back on this one spelling.
  const lowerCase = join(dirname(file), 'dockerfile')
  return existsSync(lowerCase) ? lowerCase : file
}
