import { execa } from 'execa'
import * as z from 'zod/mini'
import { SitectlError } from '../lib/errors.js'
import { send } from '../lib/processes.js'
import { describeIssue, withKnownKeysOnly } from '../lib/schema-issues.js'
import { linesOf } from '../lib/text.js'
import { type CreateDefinition, definitionSchema } from './schema.js'

const TIMEOUT_MS = 5000
const MAX_BYTES = 4 * 1024 * 1024

const replySchema = z.object({
  protocol_version: z.optional(z.literal([0, 1])),
  ok: z.boolean(),
  error: z.optional(z.object({ message: z.optional(z.string()) })),
  result: z.optional(
    z.object({
      version: z.optional(z.string()),
      description: z.optional(z.string()),
      create_definitions: z.optional(z.array(definitionSchema)),
    }),
  ),
})

export interface Metadata {
  version?: string
  description: string
  definitions: CreateDefinition[]
}

/** Makes the Go sitectl's `plugin.metadata` call. */
export async function askMetadata(executable: string): Promise<Metadata> {
  const parsed = replySchema.safeParse(withKnownKeysOnly(replySchema, parseReply(await call(executable))), {
    reportInput: true,
  })
  if (!parsed.success) throw failure(`in its reply, ${describeIssue(replySchema, parsed.error.issues).problem}`)
  const { ok, error, result } = parsed.data
  if (!ok) throw failure(`it refused the metadata call: ${error?.message ?? 'no reason given'}`)
  return {
    version: result?.version || undefined,
    description: result?.description ?? '',
    definitions: result?.create_definitions ?? [],
  }
}

async function call(executable: string): Promise<string> {
  const child = execa(executable, ['__sitectl-rpc'], {
    input: `${JSON.stringify({ protocol_version: 1, method: 'plugin.metadata' })}\n`,
    env: { SITECTL_RPC: '1', SITECTL_RPC_METADATA: '1' },
    encoding: 'buffer',
    maxBuffer: MAX_BYTES,
    // In a group of its own, so that a child of its cannot hold the pipes open past the limit.
    detached: true,
    reject: false,
  })
  let late = false
  const timer = setTimeout(() => {
    late = true
    for (const stream of [child.stdout, child.stderr]) stream.destroy()
    if (child.pid) send(-child.pid, 'SIGKILL')
  }, TIMEOUT_MS)
  const result = await child
  clearTimeout(timer)
  const text = (bytes: Uint8Array | undefined): string => new TextDecoder().decode(bytes)
  if (result.isMaxBuffer) throw failure('its reply is larger than the limit of 4 MiB.')
  if (late) throw failure(`it did not answer within ${TIMEOUT_MS / 1000} s.`)
  if (result.exitCode === 0) return text(result.stdout)
  throw failure(
    `its metadata call failed (${result.exitCode ?? result.signal ?? result.code}).`,
    linesOf(text(result.stderr)).slice(-5),
  )
}

/** A plugin may print other things first. */
function parseReply(stdout: string): unknown {
  for (const text of [stdout, linesOf(stdout).at(-1) ?? '']) {
    try {
      return JSON.parse(text)
    } catch {}
  }
  throw failure('its reply to the metadata call is not JSON.')
}

function failure(message: string, details: string[] = []): SitectlError {
  return new SitectlError(message, { code: 'PluginBroken', details, advice: ['Upgrade it, or take it off PATH.'] })
}
