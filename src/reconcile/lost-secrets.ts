import { dirname, join, resolve } from 'node:path'
import { readEnvFiles } from '../compose/env-file.js'
import { isAlive } from '../docker/containers.js'
import type { Engine } from '../docker/engine.js'
import { digest } from '../lib/fingerprint.js'
import { commandText } from '../lib/text.js'
import type { Credential } from '../site/artifacts/kind.js'
import { libraryOf } from '../site/data/library.js'
import type { SiteFacts } from '../site/facts.js'
import { listSnapshots } from '../snapshots/library.js'

/** A command for each lost file or key of which a snapshot or a container still has a copy. */
export async function waysToGetBack(
  engine: Engine,
  facts: SiteFacts,
  lost: Credential[],
): Promise<Map<string, string>> {
  const ways = new Map<string, string>()
  for (const { path, key } of lost) {
    const fingerprint = facts.stored.record.credentials?.[path]
    const way = key
      ? fingerprint &&
        (keyFromSnapshot(facts, key, fingerprint) ?? (await keyFromContainer(engine, facts, fingerprint)))
      : wayForFile(facts, path)
    if (way) ways.set(path, way)
  }
  return ways
}

function wayForFile(facts: SiteFacts, path: string): string | undefined {
  const read = fromSnapshot(facts, path) ?? fromContainer(facts, path)
  if (!read) return undefined
  const write = `${commandText(read)} > ${commandText([path])}`
  const folder = dirname(path)
  return folder === '.' ? `(umask 77 && ${write})` : `${commandText(['mkdir', '-p', '-m', '700', folder])} && ${write}`
}

function fromSnapshot({ stored: { record } }: SiteFacts, path: string): string[] | undefined {
  const fingerprint = record.credentials?.[path]
  for (const { folder, credentials } of listSnapshots(libraryOf(record)).snapshots) {
    const saved = credentials.find(
      (each) => each.path === path && !each.keys && fingerprint && each.sha256.startsWith(fingerprint),
    )
    if (saved) return ['cat', join(folder, saved.file)]
  }
  return undefined
}

/** A container keeps a mounted file that has been deleted. */
function fromContainer({ identity, live }: SiteFacts, path: string): string[] | undefined {
  const file = resolve(identity.project.dir, path)
  for (const { name, mounts } of live.containers.filter(isAlive)) {
    const mount = mounts.find(({ type, source }) => type === 'bind' && source === file)
    if (mount) return ['docker', 'exec', name, 'cat', mount.target]
  }
  return undefined
}

function keyFromSnapshot(
  { stored: { record } }: SiteFacts,
  { name, file }: NonNullable<Credential['key']>,
  fingerprint: string,
): string | undefined {
  const saved = listSnapshots(libraryOf(record))
    .snapshots.flatMap(({ folder, credentials }) =>
      credentials.filter(({ path }) => path === file).map((each) => join(folder, each.file)),
    )
    .find((each) => digest(readEnvFiles([each], {})[name]) === fingerprint)
  return saved && commandText(['grep', '-w', name, saved])
}

/** A container keeps the variables that it was made with, perhaps under other names. */
async function keyFromContainer(engine: Engine, { live }: SiteFacts, fingerprint: string): Promise<string | undefined> {
  for (const { id, name } of live.containers) {
    const found = await engine.find<{ Config: { Env: string[] | null } }>(`/containers/${id}/json`)
    const variables = (found?.Config.Env ?? []).map((each) => each.split(/=(.*)/s))
    const [variable] = variables.find(([, value]) => digest(value) === fingerprint) ?? []
    if (!variable) continue
    const inspect = ['docker', 'inspect', '-f', '{{range .Config.Env}}{{println .}}{{end}}', name]
    return `${commandText(inspect)} | ${commandText(['grep', `^${variable}=`])}`
  }
  return undefined
}
