import { describeSource, type MountedData, readArchive } from '../docker/archive.js'
import { SitectlError } from '../lib/errors.js'
import { TarCheck } from '../lib/tar.js'
import type { Meter } from './progress.js'

/** A store as a tar stream. It throws, at the latest after the last chunk, unless the stream is whole. */
export async function* readStore(data: MountedData, meter: Meter): AsyncGenerator<Buffer> {
  const failure = (reason: string): SitectlError =>
    new SitectlError(`Docker did not send all of ${describeSource(data.source)}.`, {
      code: 'CopyIncomplete',
      details: [reason],
      advice: ['Check that nothing is writing to it, then run the command again.'],
    })
  const tar = new TarCheck(failure, ({ type }) => {
    if (tar.entries === 1 && type !== 'directory') throw failure('It is not a folder.')
  })
  for await (const chunk of readArchive(data)) {
    meter.add(chunk.length)
    await tar.write(chunk)
    yield chunk
  }
  await tar.end()
  if (tar.entries === 0) throw failure('It could not be read.')
}
