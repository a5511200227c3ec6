import { removeVolume } from '../../docker/resources.js'
import { hasErrorCode, messageOf, SitectlError } from '../../lib/errors.js'
import type { Run } from '../run.js'
import type { RemoveVolumeStep } from './step.js'

export async function runRemoveVolume({ engine }: Run, { volume }: RemoveVolumeStep): Promise<undefined> {
  await removeVolume(engine, volume).catch((error: unknown) => {
    if (!hasErrorCode(error, 'DockerRefused')) throw error
    throw new SitectlError(`The volume ${volume} could not be removed, so the files that open it were kept.`, {
      code: 'VolumeInUse',
      details: [messageOf(error)],
      advice: [`See what uses it, remove that, and run the command again: docker ps -a --filter volume=${volume}`],
    })
  })
}
