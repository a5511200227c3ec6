import { removeImage } from '../../docker/image-details.js'
import { hasErrorCode, messageOf } from '../../lib/errors.js'
import type { Run } from '../run.js'
import type { RemoveImageStep } from './step.js'

export async function runRemoveImage({ engine, reporter }: Run, { image }: RemoveImageStep): Promise<undefined> {
  await removeImage(engine, image).catch((error: unknown) => {
    if (!hasErrorCode(error, 'DockerRefused')) throw error
    // Another image may be built on it. It holds no data, so the rest goes on.
    reporter.warn(`The image ${image} stays. ${messageOf(error)}`)
  })
}
