import { readFileSync } from 'node:fs'
import { isAbsolute, resolve } from 'node:path'
import type { Build } from '../docker/model.js'
import { unlessMissing } from '../files.js'
import { digest } from './fingerprint.js'

/** The fingerprint of a `build` section with its Dockerfile. */
export function recipeOf(build: Build | undefined): string {
  const file = build && dockerfileOf(build)
  return digest([build, file && digest(unlessMissing(file, (path) => readFileSync(path)))])
}

/** There is none on this machine for an inline Dockerfile or a remote context. */
export function dockerfileOf({
  context = '',
  dockerfile = 'Dockerfile',
  dockerfile_inline,
}: Build): string | undefined {
  return dockerfile_inline === undefined && isAbsolute(context) ? resolve(context, dockerfile) : undefined
}
