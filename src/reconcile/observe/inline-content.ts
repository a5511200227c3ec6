import { posix } from 'node:path'
import type { Model } from '../../compose/model.js'
import type { ComposeProject } from '../../compose/project.js'
import type { Container } from '../../docker/containers.js'
import type { Engine } from '../../docker/engine.js'
import { digest } from '../../lib/fingerprint.js'

// Compose copies a secret or config that has `content` or `environment` into the container, but leaves it out of the
// service's hash, so by itself it never applies a change.

export interface InlineFile {
  path: string
  content: string
}

const TAR_BLOCK = 512

/** For each service that gets such copies. */
export function inlineFilesOf({ settings }: ComposeProject, model: Model): Record<string, InlineFile[]> {
  const entries = Object.entries(model.services).flatMap(([name, service]) => {
    const files = (['secrets', 'configs'] as const).flatMap((kind) =>
      (service[kind] ?? []).flatMap(({ source, target = source }) => {
        const { environment, content = environment && settings[environment] } = model[kind]?.[source] ?? {}
        return content ? [{ path: posix.resolve(kind === 'secrets' ? '/run/secrets' : '/', target), content }] : []
      }),
    )
    return files.length > 0 ? [[name, files]] : []
  })
  return Object.fromEntries(entries)
}

export function inlineFingerprint({ id }: Container, files: InlineFile[]): string {
  return digest([id, files])
}

/** The ids of the containers that hold other content. Only one that sitectl has not seen start is looked into. */
export async function findOldInlineContent(
  engine: Engine,
  containers: Container[],
  wanted: Record<string, InlineFile[]>,
  known: Record<string, string> = {},
): Promise<string[]> {
  const old: string[] = []
  for (const container of containers) {
    const { id, role, service, state } = container
    const files = role === 'replica' && Object.hasOwn(wanted, service) ? wanted[service] : undefined
    // Older versions of Compose make the copies only when they start the container.
    if (!files || state === 'created') continue
    const isCurrent = known[id] ? known[id] === inlineFingerprint(container, files) : await holdsAll(engine, id, files)
    if (!isCurrent) old.push(id)
  }
  return old
}

async function holdsAll(engine: Engine, id: string, files: InlineFile[]): Promise<boolean> {
  for (const { path, content } of files) {
    const { body } = await engine.request('GET', `/containers/${id}/archive?path=${encodeURIComponent(path)}`)
    // In an archive of one file, its bytes start a block and only zeros follow them.
    const bytes = Buffer.from(content)
    const start = body.findLastIndex((byte) => byte !== 0) + 1 - bytes.length
    if (start % TAR_BLOCK !== 0 || !body.subarray(start, start + bytes.length).equals(bytes)) return false
  }
  return true
}
