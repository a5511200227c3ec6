import { readdirSync, statSync } from 'node:fs'
import { dirname, join, posix, resolve } from 'node:path'
import { hostMounts, type Model } from '../../compose/model.js'
import { isWithin, shortPath } from '../../lib/files.js'
import { gitRootOf, ignoredPaths } from '../../lib/git.js'
import { ifAllowed } from '../../lib/if-allowed.js'
import { commandText } from '../../lib/text.js'
import { generatedSecretFiles } from '../../site/artifacts/kinds.js'
import { isCrlfScript, isShellScriptName } from '../../site/mounts/crlf-scripts.js'
import { deniesUser, privateSecrets } from '../../site/mounts/private-secrets.js'
import type { RuleResult, Subject } from '../finding.js'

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

export function secretUnreadable({ site, model, images }: Subject): RuleResult[] {
  return Object.entries(model.services).flatMap(([name, service]) => {
    const user = String(service.user ?? images.get(name)?.user ?? '')
    return privateSecrets(model, service)
      .filter(({ stats }) => deniesUser(stats, user, service))
      .map(({ file, stats }): RuleResult => {
        const path = shortPath(site.checkout.dir, file)
        return {
          severity: 'warning',
          kind: 'step',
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
    .filter(([file]) => isCrlfScript(file))
    .map(([file, name]) => ({
      severity: 'warning',
      kind: 'step',
      rule: 'script-crlf',
      at: ['services', name, 'volumes'],
      message: `${name} mounts the script ${shortPath(checkout.dir, file)}, whose CRLF line ends keep it from running.`,
      fix: 'Save it with LF line ends, and keep them with "* text=auto eol=lf" in .gitattributes.',
    }))
}

/** A mounted file, or the shell scripts directly in one of the checkout's folders. */
function scriptsAt(dir: string, path: string): string[] {
  const stats = ifAllowed(() => statSync(path))
  if (stats?.isFile()) return [path]
  if (!stats?.isDirectory() || !isWithin(dir, path)) return []
  const entries = ifAllowed(() => readdirSync(path, { withFileTypes: true })) ?? []
  return entries.filter((entry) => entry.isFile() && isShellScriptName(entry.name)).map(({ name }) => join(path, name))
}
