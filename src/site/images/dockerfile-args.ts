import { DockerfileParser } from 'dockerfile-ast'
import type { Build } from '../../compose/model.js'
import { expandVariables } from '../../lib/variables.js'
import { readDockerfile } from './build-recipe.js'

/** By convention, the build arg from which a built service takes its base image. */
export const BASE_IMAGE = 'BASE_IMAGE'

/** `undefined` when the Dockerfile is not on this machine. */
export function declaredArgs(build: Build): Map<string, string | null> | undefined {
  const text = readDockerfile(build)
  return text === undefined ? undefined : dockerfileArgs(text, build.args ?? {})
}

/**
 * The build args that a Dockerfile declares, with their defaults. Where one is declared twice, the default before the
 * first FROM wins, as only that one can choose a base image. `given` fills in references to other args.
 */
export function dockerfileArgs(dockerfile: string, given: Record<string, string | null>): Map<string, string | null> {
  const parsed = DockerfileParser.parse(dockerfile.replace(/^\ufeff/, ''))
  const initial = new Set(parsed.getInitialARGs())
  const defaults = new Map<string, string | null>()
  for (const instruction of parsed.getARGs()) {
    for (const property of instruction.getProperties()) {
      const [name, value] = [property.getName(), property.getValue()]
      if (defaults.has(name) && (value === null || !initial.has(instruction))) continue
      const isLiteral = value === null || property.getUnescapedValue()?.startsWith("'")
      defaults.set(
        name,
        isLiteral ? value : expandVariables(value, (other) => given[other] ?? defaults.get(other) ?? undefined),
      )
    }
  }
  return defaults
}
