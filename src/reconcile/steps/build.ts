import { SitectlError } from '../../lib/errors.js'
import type { BuiltImage } from '../../site/images/builds.js'
import { saveFileList } from '../../site/images/file-lists.js'
import type { ImageRecord } from '../../state/image-record.js'
import { recordImages } from '../../state/record-changes.js'
import { reobserve } from '../claim.js'
import { type Observation, withRecord } from '../observe/observe.js'
import { imageRecordOf, isBuildable } from '../plan/build-needs.js'
import type { Run } from '../run.js'
import { runCommands } from './run-commands.js'
import type { BuildStep } from './step.js'

const TIME_TO_EDIT_MS = 2000

export async function runBuild(
  run: Run,
  { services, commands, observation: before, options }: BuildStep,
): Promise<Observation> {
  const buildable = before.live.builds.filter(isBuildable)
  const unfinished = buildable.filter(({ service }) => services.includes(service))
  const started = recordImages(
    before.stored.record,
    unfinished.map((build) => [build.service, imageRecordOf(build, {})]),
  )
  const startedAt = performance.now()
  await runCommands(run, commands)

  // Reload after a long build, since the files may have been edited, and after a definition's own commands.
  const reuseModel = !before.wanted.definition.docker_compose_build && performance.now() - startedAt < TIME_TO_EDIT_MS
  const now = await reobserve(run, withRecord(before, started), options, { reuseModel, quiet: true })
  const missing = now.live.builds.filter(({ service, id }) => id === undefined && services.includes(service))
  if (missing.length > 0) {
    throw new SitectlError(
      `The build did not make ${missing.map(({ image, service }) => `${image} (${service})`).join(', ')}.`,
      {
        code: 'ImageMissing',
        advice: ['Make docker_compose_build produce that name, or give the image build_policy: Never if it is pulled.'],
      },
    )
  }
  for (const { service, files } of unfinished) {
    if (files?.doubt === undefined && files?.digests)
      saveFileList(run.site.checkout.dir, service, { content: files.content, digests: files.digests })
  }
  // Every image, not only the targets: a definition's commands build what they like, and services can share one.
  const records = buildable.flatMap((build): [string, ImageRecord][] => {
    const after = now.live.builds.find(({ service }) => service === build.service)
    if (!services.includes(build.service) && after?.id === build.id) return []
    return [[build.service, recordAfter(build, after)]]
  })
  return withRecord(now, recordImages(now.stored.record, records))
}

/** The base images are those after the build, which may have pulled or built them. */
function recordAfter(before: BuiltImage, after: BuiltImage | undefined): ImageRecord {
  if (after?.image !== before.image) return imageRecordOf(before, {})
  return imageRecordOf({ ...before, baseImages: after.baseImages }, after)
}
