import { availableParallelism } from 'node:os'
import { pipeline, Readable } from 'node:stream'
import { promisify } from 'node:util'
import { createGunzip, gzip } from 'node:zlib'

const BLOCK_BYTES = 1024 * 1024
/** Node runs zlib on four threads. */
const AT_ONCE = Math.min(availableParallelism() + 1, 4)

const gzipBlock = promisify(gzip)

/** Compresses blocks side by side. Each is a gzip member, and members in a row are one valid .gz file. */
export async function* compress(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const pending: { block: Buffer; member: Promise<Buffer> }[] = []
  let block: Buffer = Buffer.allocUnsafe(BLOCK_BYTES)
  let filled = 0
  const start = (): void => {
    pending.push({ block, member: gzipBlock(block.subarray(0, filled), { level: 1, chunkSize: BLOCK_BYTES / 2 }) })
    filled = 0
  }
  for await (const chunk of chunks) {
    for (let copied = 0; copied < chunk.length; ) {
      const bytes = chunk.copy(block, filled, copied)
      copied += bytes
      filled += bytes
      if (filled < BLOCK_BYTES) continue
      start()
      const oldest = pending.length > AT_ONCE ? pending.shift() : undefined
      if (oldest) yield await oldest.member
      block = oldest?.block ?? Buffer.allocUnsafe(BLOCK_BYTES)
    }
  }
  if (filled > 0) start()
  for (const { member } of pending) yield await member
}

export function decompress(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  // An error reaches the reader through the last stream.
  return pipeline(Readable.from(chunks, { objectMode: false }), createGunzip({ chunkSize: BLOCK_BYTES }), () => {})
}
