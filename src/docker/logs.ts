import { linesOf } from '../lib/text.js'
import type { Engine } from './engine.js'

const HEADER_BYTES = 8

/** A container's last log lines; none where its log driver cannot be read. */
export async function lastLogLines(engine: Engine, id: string, count: number): Promise<string[]> {
  const { status, body } = await engine.request('GET', `/containers/${id}/logs?stdout=1&stderr=1&tail=${count}`)
  return status === 200 ? linesOf(unframe(body).toString()).slice(-count) : []
}

/** Without a TTY, Docker sends frames: a stream number, three zeros, a length, the bytes. */
function unframe(body: Buffer): Buffer {
  if (body.length < HEADER_BYTES || body.readUIntBE(1, 3) !== 0) return body
  const payloads: Buffer[] = []
  for (let at = 0; at + HEADER_BYTES <= body.length; ) {
    const end = at + HEADER_BYTES + body.readUInt32BE(at + 4)
    payloads.push(body.subarray(at + HEADER_BYTES, end))
    at = end
  }
  return Buffer.concat(payloads)
}
