import { tagImage } from '../../docker/images.js'
import { saveFileList } from '../../site/images/file-lists.js'
import type { ImageRecord } from '../../state/image-record.js'
import { currentRecord } from '../../state/record.js'
import { recordImages } from '../../state/record-changes.js'
import { imageRecordOf } from '../plan/build-needs.js'
import type { ReusableImage } from '../reusable-images.js'
import type { Run } from '../run.js'

/** Gives another checkout's images this one's names, and records them as if they had been built here. */
export async function runReuseImages(
  { site, engine }: Run,
  { images }: { images: ReusableImage[] },
): Promise<undefined> {
  for (const { id, build } of images) {
    await tagImage(engine, id, build.image)
    const { service, files } = build
    if (files?.doubt === undefined && files?.digests)
      saveFileList(site.checkout.dir, service, { content: files.content, digests: files.digests })
  }
  const records = images.map(({ build, ...image }): [string, ImageRecord] => [
    build.service,
    imageRecordOf(build, image),
  ])
  recordImages(currentRecord(site.checkout.dir), records)
}
