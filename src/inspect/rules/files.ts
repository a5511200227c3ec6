import { closeSync, existsSync, openSync, readdirSync, readSync, type Stats, statSync } from 'node:fs'
import { dirname, join, posix, resolve } from 'node:path'
import { backingFiles, hostMounts, type Model, type Service } from '../../compose/model.js'
import { isWithin, shortPath } from '../../lib/files.js'
import { gitRootOf, ignoredPaths } from '../../lib/git.js'
import { unique } from '../../lib/lists.js'
import { commandText } from '../../lib/text.js'
import { generatedSecretFiles } from '../../site/artifacts/kinds.js'
import { isUnresolved, type RuleResult, type Subject } from '../finding.js'

const HEAD_BYTES = 512
const SCRIPT_NAME = /\.(ba)?sh$/

export async function secretNotIgnored({ site: { checkout, definition }, whole }: Subject): Promise<RuleResult[]> {
  const mounted = new Set(Object.values(whole.secrets ?? {}).map(({ file }) => file))
  const random = generatedSecretFiles(checkout.dir, definition.init_artifacts)
  const generated = (definition.init_artifacts ?? [])
    .map((artifact, index) => ({ ...artifact, index, file: resolve(checkout.dir, artifact.path) }))
    .filter(
      ({ value_from, copy_from, file }) => random.includes(file) || (!value_from && !copy_from && mounted.has(file)),
    )
    .filter(({ file }) => gitRootOf(dirname(file)))
  // Git does not call a file that it tracks ignored, whatever .gitignore says.
  const ignored = new Set(await ignoredPaths(generated.map(({ file }) => file)))
  return generated
    .filter(({ file }) => !ignored.has(file))
    .map(({ path, index }) => ({
      severity: 'warning',
      rule: 'secret-not-ignored',
      at: ['init_artifacts', index, 'path'],
      inDefinition: true,
      message: `Git would commit the generated secret ${path}.`,
      fix: `Add /${posix.normalize(path)} to .gitignore. If git tracks it already: ${commandText(['git', 'rm', '--cached', path])}`,
    }))
}

/** Declared artifacts turn the inference of files off, so nothing else would tell of these before up fails. */
export function missingFile({ site: { checkout, definition }, model }: Subject): RuleResult[] {
  if (!definition.init_artifacts || definition.docker_compose_init) return []
  const declared = definition.init_artifacts.map(({ path }) => resolve(checkout.dir, path))
  return (['secrets', 'configs'] as const).flatMap((kind) => {
    const used = Object.values(model.services).flatMap((service) => (service[kind] ?? []).map(({ source }) => source))
    return unique(used).flatMap((name): RuleResult[] => {
      const file = model[kind]?.[name]?.file
      if (!file || existsSync(file) || declared.some((path) => isWithin(path, file))) return []
      const path = shortPath(checkout.dir, file)
      if (isUnresolved(path)) return []
      return [
        {
          severity: 'warning',
          rule: 'missing-file',
          at: [kind, name, 'file'],
          message: `${path} is missing, and nothing in the definition makes it, so up will fail.`,
          fix: 'Put it there, or declare it under init_artifacts.',
        },
      ]
    })
  })
}

export function secretUnreadable({ site, model, images }: Subject): RuleResult[] {
  return Object.entries(model.services).flatMap(([name, service]) => {
    const user = String(service.user ?? images.get(name)?.user ?? '')
    return privateSecrets(model, service)
      .filter(({ stats }) => deniesUser(stats, user, service))
      .map(({ file, stats }): RuleResult => {
        const path = shortPath(site.checkout.dir, file)
        return {
          severity: 'warning',
          rule: 'secret-unreadable',
          at: ['services', name, 'secrets'],
          message: `${name} runs as ${user}, who cannot read ${path} (owner ${stats.uid}, mode ${(stats.mode & 0o777).toString(8)}).`,
          fix: `Keep it in a folder of mode 700, and run: ${commandText(['chmod', '644', path])}`,
        }
      })
  })
}

/** The services of which only the image can tell whether its user may read their secrets. */
export function userLeftToImage(model: Model): string[] {
  return Object.entries(model.services).flatMap(([name, service]) =>
    service.user === undefined && privateSecrets(model, service).length > 0 ? [name] : [],
  )
}

export function scriptWithCrlf({ site: { checkout }, whole }: Subject): RuleResult[] {
  const mounter = new Map<string, string>()
  for (const [name, service] of Object.entries(whole.services)) {
    for (const { path } of hostMounts(whole, service)) if (!mounter.has(path)) mounter.set(path, name)
  }
  const scripts = new Map(
    [...mounter].flatMap(([path, name]) => scriptsAt(checkout.dir, path).map((file) => [file, name] as const)),
  )
  return [...scripts]
    .filter(([file]) => hasCrlfScript(file))
    .map(([file, name]) => ({
      severity: 'warning',
      rule: 'script-crlf',
      at: ['services', name, 'volumes'],
      message: `${name} mounts the script ${shortPath(checkout.dir, file)}, whose CRLF line ends keep it from running.`,
      fix: 'Save it with LF line ends, and keep them with "* text=auto eol=lf" in .gitattributes.',
    }))
}

/** Compose mounts a secret with the owner and mode that it has on the host. Docker on macOS maps them away. */
function privateSecrets(model: Model, service: Service): { file: string; stats: Stats }[] {
  if (process.platform !== 'linux') return []
  return unique(backingFiles(model, service, 'secrets')).flatMap((file) => {
    const stats = ifAllowed(() => statSync(file))
    return stats?.isFile() && !(stats.mode & 0o004) ? [{ file, stats }] : []
  })
}

/** Only what is certain: a name may stand for any id but root's, and an unnamed group for any group. */
function deniesUser({ uid, gid, mode }: Stats, user: string, { group_add = [] }: Service): boolean {
  const [name = '', group = ''] = user.split(':')
  const isId = (text: string): boolean => /^\d+$/.test(text)
  if (['', '0', 'root'].includes(name) || name.includes('$')) return false
  const mayOwn = isId(name) ? Number(name) === uid : uid !== 0
  const mayBeInGroup = [group, ...group_add.map(String)].some((each) => !isId(each) || Number(each) === gid)
  return !(mayOwn && mode & 0o400) && !(mayBeInGroup && mode & 0o040)
}

/** A mounted file, or the shell scripts directly in one of the checkout's folders. */
function scriptsAt(dir: string, path: string): string[] {
  const stats = ifAllowed(() => statSync(path))
  if (stats?.isFile()) return [path]
  if (!stats?.isDirectory() || !isWithin(dir, path)) return []
  const entries = ifAllowed(() => readdirSync(path, { withFileTypes: true })) ?? []
  return entries.filter((entry) => entry.isFile() && SCRIPT_NAME.test(entry.name)).map(({ name }) => join(path, name))
}

function hasCrlfScript(file: string): boolean {
  const descriptor = ifAllowed(() => openSync(file, 'r'))
  if (descriptor === undefined) return false
  const buffer = Buffer.alloc(HEAD_BYTES)
  const head = buffer.toString('utf8', 0, ifAllowed(() => readSync(descriptor, buffer)) ?? 0)
  closeSync(descriptor)
  return SCRIPT_NAME.test(file) ? head.includes('\r\n') : /^\uFEFF?#!.*\r\n/.test(head)
}

/** What this user may not look at, a container may: it is no finding. */
function ifAllowed<T>(look: () => T): T | undefined {
  try {
    return look()
  } catch {
    return undefined
  }
}
