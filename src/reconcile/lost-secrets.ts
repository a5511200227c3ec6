import { dirname, join, resolve } from 'node:path'
import { readEnvFiles } from '../compose/env-file.js'
import { containerVariables } from '../docker/container-variables.js'
import { isAlive } from '../docker/containers.js'
import type { Engine } from '../docker/engine.js'
import { digest } from '../lib/fingerprint.js'
import { commandText } from '../lib/text.js'
import type { Credential } from '../site/artifacts/kind.js'
import { libraryOf } from '../site/data/library.js'
import type { SiteFacts } from '../site/facts.js'
import { listSnapshots } from '../snapshots/library.js'

type Key = NonNullable<Credential['key']>

/** A command for each lost file or key of which a snapshot or a container still has a copy. */
export async function waysToGetBack(
  engine: Engine,
  facts: SiteFacts,
  lost: Credential[],
): Promise<Map<string, string>> {
  const ways = new Map<string, string>()
  for (const { path, key } of lost) {
    const fingerprint = facts.stored.record.credentials?.[path]
    const way = key ? fingerprint && (await wayForKey(engine, facts, key, fingerprint)) : wayForFile(facts, path)
    if (way) ways.set(path, way)
  }
  return ways
}

function wayForFile(facts: SiteFacts, path: string): string | undefined {
  const saved = snapshotWithFile(facts, path)
  const read = saved ? ['cat', saved] : containerWithFile(facts, path)
  if (!read) return undefined
  const write = `${commandText(read)} > ${commandText([path])}`
  const folder = dirname(path)
  return folder === '.' ? `(umask 77 && ${write})` : `${commandText(['mkdir', '-p', '-m', '700', folder])} && ${write}`
}

async function wayForKey(engine: Engine, facts: SiteFacts, key: Key, fingerprint: string): Promise<string | undefined> {
  const saved = snapshotWithKey(facts, key, fingerprint)
  if (saved) return commandText(['grep', '-w', key.name, saved.file])
  const held = await containerWithKey(engine, facts, fingerprint)
  return held && showVariableCommand(held.container, held.variable)
}

export function showVariableCommand(container: string, variable: string): string {
  const inspect = ['docker', 'inspect', '-f', '{{range .Config.Env}}{{println .}}{{end}}', container]
  return `${commandText(inspect)} | ${commandText(['grep', `^${variable}=`])}`
}

/** The snapshot's copy of it. */
export function snapshotWithFile({ stored: { record } }: SiteFacts, path: string): string | undefined {
  const fingerprint = record.credentials?.[path]
  for (const { folder, credentials } of listSnapshots(libraryOf(record)).snapshots) {
    const saved = credentials.find(
      (each) => each.path === path && !each.keys && fingerprint && each.sha256.startsWith(fingerprint),
    )
    if (saved) return join(folder, saved.file)
  }
  return undefined
}

/** A container keeps a mounted file that has been deleted. This is the command that prints it. */
export function containerWithFile({ identity, live }: SiteFacts, path: string): string[] | undefined {
  const file = resolve(identity.project.dir, path)
  for (const { name, mounts } of live.containers.filter(isAlive)) {
    const mount = mounts.find(({ type, source }) => type === 'bind' && source === file)
    if (mount) return ['docker', 'exec', name, 'cat', mount.target]
  }
  return undefined
}

export function snapshotWithKey(
  { stored: { record } }: SiteFacts,
  { name, file }: Key,
  fingerprint: string,
): { file: string; value: string } | undefined {
  return listSnapshots(libraryOf(record))
    .snapshots.flatMap(({ folder, credentials }) =>
      credentials.filter(({ path }) => path === file).map((each) => join(folder, each.file)),
    )
    .map((saved) => ({ file: saved, value: readEnvFiles([saved], {})[name] ?? '' }))
    .find(({ value }) => digest(value) === fingerprint)
}

/** A container keeps the variables that it was made with, perhaps under other names. */
export async function containerWithKey(
  engine: Engine,
  { live }: SiteFacts,
  fingerprint: string,
): Promise<{ container: string; variable: string; value: string } | undefined> {
  for (const { id, name } of live.containers) {
    const variables = await containerVariables(engine, id)
    const [variable, value] = variables.find((each) => digest(each[1]) === fingerprint) ?? []
    if (variable && value) return { container: name, variable, value }
  }
  return undefined
}
