import { createHash } from 'node:crypto'
import { createReadStream, lstatSync } from 'node:fs'
import { isAbsolute, relative, resolve, sep } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { isDeepStrictEqual } from 'node:util'
import { ownLinesIn, withOwnLines } from '../../compose/local-settings/own-lines.js'
import { imageName } from '../../compose/model.js'
import type { ComposeProject } from '../../compose/project.js'
import { readBytesOrEmpty } from '../../lib/files.js'
import { digest } from '../../lib/fingerprint.js'
import { OWN_FILE } from '../own-values/marks.js'
import type { Site } from '../site.js'
import { contextServicesOf, readDockerfile } from './build-recipe.js'
import type { BuildFacts } from './builds.js'
import { watchBuild } from './watch.js'

/** A checkout, as far as its builds go. */
export interface Builder {
  site: Site
  facts: BuildFacts
  project: ComposeProject
}

/** Whether two checkouts would build a service's image from the same recipe and files. In doubt, they would not. */
export async function haveSameInputs(one: Builder, other: Builder, service: string): Promise<boolean> {
  const commandsOf = ({ site }: Builder): unknown => site.definition.docker_compose_build
  if (!isDeepStrictEqual([commandsOf(one), recipeIn(one, service)], [commandsOf(other), recipeIn(other, service)]))
    return false
  const [ones, others] = await Promise.all([filesIn(one, service), filesIn(other, service)])
  if (!ones || !others || ones.size !== others.size) return false
  for (const [path, content] of ones) {
    if (others.get(path) === content) continue
    // A large file's fingerprint is made of its inode and times, so only reading it tells.
    const inCheckout = ({ site }: Builder): string => resolve(site.checkout.dir, path)
    if (!others.has(path) || !(await isSameFile(inCheckout(one), inCheckout(other)))) return false
  }
  return true
}

/** The build section and its Dockerfile, with paths that are relative to the checkout. */
function recipeIn(builder: Builder, service: string, seen: string[] = []): unknown {
  const { build } = builder.facts.model.services[service] ?? {}
  if (!build || seen.includes(service)) return undefined
  const local = (path = ''): string => (isAbsolute(path) ? relative(builder.site.checkout.dir, path) : path)
  return {
    ...build,
    context: local(build.context),
    dockerfile: readDockerfile(build),
    additional_contexts: Object.entries(build.additional_contexts ?? {}).map(([name, path]) => [name, local(path)]),
    bases: contextServicesOf(build).map((base) => recipeIn(builder, base, [...seen, service])),
  }
}

/** The fingerprint of each file that the build can read, by its path from the checkout. */
async function filesIn({ site, facts, project }: Builder, service: string): Promise<Map<string, string> | undefined> {
  const listed = site.definition.images?.find((each) => each.service === service) ?? { service }
  const image = facts.images.get(imageName(facts.model, service, facts.settings))
  const { files } = await watchBuild(site, facts, listed, image?.builtByClassicBuilder ?? false)
  if (!files || files.doubt !== undefined || !files.digests) return undefined
  const { dir } = site.checkout
  // What tells git and Compose which checkout this is says nothing about the site's code.
  const entries = Object.entries(files.digests).flatMap(([file, content]): [string, string][] => {
    const path = relative(dir, file)
    if (file === project.files.override || path === OWN_FILE || path.split(sep).includes('.git')) return []
    if (!project.envFiles.includes(file)) return [[path, content]]
    const text = withoutComposeLines(readBytesOrEmpty(file))
    return text.length > 0 ? [[path, digest(text)]] : []
  })
  return new Map(entries)
}

/** A moved port stays, since the application may read it. */
function withoutComposeLines(content: Buffer): Buffer {
  const others = Object.entries(ownLinesIn(content)).filter(([key]) => !key.startsWith('COMPOSE_'))
  return withOwnLines(content, Object.fromEntries(others))
}

async function isSameFile(one: string, other: string): Promise<boolean> {
  const [a, b] = [lstatSync(one), lstatSync(other)]
  // The mode of a folder follows the umask of whoever made the checkout.
  if (a.isDirectory()) return b.isDirectory()
  if (!a.isFile() || a.mode !== b.mode || a.size !== b.size) return false
  const [first, second] = await Promise.all([hashOf(one), hashOf(other)])
  return first === second
}

async function hashOf(file: string): Promise<string> {
  const hash = createHash('sha256')
  await pipeline(createReadStream(file), hash)
  return hash.digest('hex')
}
