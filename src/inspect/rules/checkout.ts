import { existsSync, readdirSync } from 'node:fs'
import { isAbsolute, join, resolve } from 'node:path'
import { hostMounts, type Model } from '../../compose/model.js'
import { isWithin, shortPath } from '../../lib/files.js'
import { gitRootOf } from '../../lib/git.js'
import { ifAllowed } from '../../lib/if-allowed.js'
import { uniqueBy } from '../../lib/lists.js'
import { abridge, commandText } from '../../lib/text.js'
import { artifactPaths } from '../../site/artifacts/kinds.js'
import { dockerfileOf } from '../../site/images/build-recipe.js'
import { mayBeWrittenFirst, missingMounts } from '../../site/mounts/missing.js'
import type { Site } from '../../site/site.js'
import { externalsOf } from '../externals.js'
import { isUnresolved, type RuleResult, type Subject } from '../finding.js'
import { activeEnvFiles } from '../preview.js'
import { readSmallText } from '../small-text.js'

// What a fresh clone lacks, and nothing in the definition makes.

export function missingEnvFile({ site, model, preview }: Subject): RuleResult[] {
  const { init_artifacts, docker_compose_init } = site.definition
  // Without a list of artifacts, init commands run for whatever is missing.
  if ((!init_artifacts || site.alsoInfersArtifacts) && docker_compose_init) return []
  const missing = activeEnvFiles(preview, model).filter(
    ({ file, required, source }) => required && !source && !isDeclared(site, file),
  )
  return uniqueBy(missing, ({ file }) => file).map(({ service, file }) => ({
    severity: 'error',
    rule: 'compose-invalid',
    at: [],
    message: `${shortPath(site.checkout.dir, file)} is missing, and ${service ?? 'a service'} needs it as an env file.`,
    fix: 'Create it, or declare it under init_artifacts with copy_from if it has an example.',
  }))
}

export function missingFile({ site, model }: Subject): RuleResult[] {
  const { checkout } = site
  if (!site.managed || runsOwnInit(site)) return []
  const missing = missingMounts(checkout.dir, model).filter((mount) => {
    const isOpen = mount.isFile && !isUnresolved(shortPath(checkout.dir, mount.path)) && !isDeclared(site, mount.path)
    return isOpen && !mayBeWrittenFirst(model, mount)
  })
  return uniqueBy(missing, ({ path }) => path).map(({ service, path, bind }) => {
    const [backed] = (['secrets', 'configs'] as const).flatMap((kind) =>
      Object.keys(model[kind] ?? {}).flatMap((name) =>
        model[kind]?.[name]?.file === path ? [[kind, name, 'file']] : [],
      ),
    )
    return {
      // A mounted file may be optional.
      severity: bind ? 'warning' : 'error',
      kind: 'step',
      rule: 'missing-file',
      at: (!bind && backed) || ['services', service, 'volumes'],
      message: `${shortPath(checkout.dir, path)} is missing, and ${service} mounts it.`,
      fix: 'Put it there, or declare under init_artifacts how it is made.',
    }
  })
}

export function emptySubmodule({ site: { checkout }, model }: Subject): RuleResult[] {
  const empty = emptySubmodules(checkout.dir, model).map((path) => shortPath(checkout.dir, path))
  if (empty.length === 0) return []
  return [
    {
      severity: 'warning',
      kind: 'step',
      rule: 'empty-submodule',
      at: [],
      message: `The services are built from or mount git submodules that are empty: ${abridge(empty)}.`,
      fix: 'Get them: git submodule update --init --recursive',
    },
  ]
}

export function missingDockerfile({ site, model }: Subject): RuleResult[] {
  const { dir } = site.checkout
  if (runsOwnInit(site) || site.definition.docker_compose_build) return []
  const submodules = emptySubmodules(dir, model)
  const missing = Object.entries(model.services).flatMap(([service, { build }]) => {
    const file = build && dockerfileOf(build)
    if (!file || existsSync(file) || isUnresolved(shortPath(dir, file)) || isDeclared(site, file)) return []
    return submodules.some((folder) => isWithin(folder, file)) ? [] : [{ service, file }]
  })
  return uniqueBy(missing, ({ file }) => file).map(({ service, file }) => ({
    // Its image may be pulled or loaded instead.
    severity: 'warning',
    kind: 'step',
    rule: 'missing-dockerfile',
    at: ['services', service, 'build'],
    message: `${service} is built from ${shortPath(dir, file)}, which is missing.`,
    fix: 'Put it there, or correct the path.',
  }))
}

export function missingExternal({ site, model, existing }: Subject): RuleResult[] {
  if (!existing || site.definition.docker_compose_up || runsOwnInit(site)) return []
  const commands = (site.definition.docker_compose_init ?? []).map(commandText).join('\n')
  return externalsOf(model)
    .filter(({ kind, name }) => !existing[kind].includes(name) && !isUnresolved(name) && !commands.includes(name))
    .map(({ kind, key, name }) => ({
      severity: 'error',
      rule: 'missing-external',
      at: [`${kind}s`, key],
      message: `The external ${kind} ${name} does not exist.`,
      fix: `Create it, or add this to docker_compose_init: ${commandText(['docker', kind, 'create', name])}`,
    }))
}

function emptySubmodules(dir: string, model: Model): string[] {
  const root = gitRootOf(dir)
  if (root === undefined) return []
  const used = Object.values(model.services).flatMap((service) => [
    ...[service.build?.context ?? ''].filter((context) => isAbsolute(context)),
    ...hostMounts(model, service).map(({ path }) => path),
  ])
  return [...readSmallText(join(root, '.gitmodules')).matchAll(/^\s*path\s*=\s*"?(.*?)"?\s*$/gm)]
    .map(([, path = '']) => join(root, path))
    .filter((folder) => ifAllowed(() => readdirSync(folder))?.length === 0)
    .filter((folder) => used.some((path) => isWithin(root, path) && (isWithin(path, folder) || isWithin(folder, path))))
}

/** Such a command may make anything. One that only creates a volume or a network does not. */
function runsOwnInit({ definition }: Site): boolean {
  return (definition.docker_compose_init ?? []).some((each) => !/^docker (volume|network) /.test(commandText(each)))
}

function isDeclared({ checkout, definition }: Site, file: string): boolean {
  return artifactPaths(definition.init_artifacts).some((path) => isWithin(resolve(checkout.dir, path), file))
}
