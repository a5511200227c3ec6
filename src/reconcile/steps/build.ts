import { SitectlError } from '../../lib/errors.js'
import type { Observation } from '../observe/observe.js'
import { imageRecordOf } from '../plan/build-needs.js'
import type { Run } from '../run.js'
import type { ExecuteOptions } from '../runner.js'
import { lookAgain, withImages } from './between-steps.js'
import { runCommands } from './run-commands.js'
import type { Step } from './step.js'

const TIME_TO_EDIT_MS = 2000

export async function runBuild(
  run: Run,
  step: Step,
  before: Observation,
  options: ExecuteOptions,
): Promise<Observation> {
  const buildable = before.builds.filter(({ policy }) => policy !== 'Never')
  const unfinished = buildable.filter(({ service }) => step.targets.includes(service))
  const started = withImages(
    before,
    unfinished.map((build) => [build.service, imageRecordOf(build, '')]),
  )
  const startedAt = performance.now()
  await runCommands(run.site.checkout, step.commands, run.reporter)

  // A definition's own commands may change the model, and so may a person who is kept waiting.
  const modelStands = !before.definition.docker_compose_build && performance.now() - startedAt < TIME_TO_EDIT_MS
  const now = await lookAgain(run, started, options, modelStands)
  const missing = now.builds.filter(({ service, id }) => id === undefined && step.targets.includes(service))
  if (missing.length > 0) {
    throw new SitectlError(
      `The build did not make ${missing.map(({ image, service }) => `${image} (${service})`).join(', ')}.`,
      {
        code: 'ImageMissing',
        advice: ['Make docker_compose_build produce that name, or give the image build_policy: Never if it is pulled.'],
      },
    )
  }
  // Every image, not only the targets: a definition's commands build what they like, and services can share one.
  const idOf = (image: string): string => now.docker.images.get(image)?.id ?? ''
  return withImages(
    now,
    buildable.map((build) => [build.service, imageRecordOf(build, idOf(build.image))]),
  )
}
