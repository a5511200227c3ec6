import type { CacheEntry } from '../cache/entry.js'
import type { CheckoutRecord } from '../cache/record.js'
import { forgetCacheEntry, saveCacheEntry, saveRecord } from '../cache/save.js'
import { killContainer, listContainers } from '../docker/containers.js'
import { Engine } from '../docker/engine.js'
import { modelError } from '../docker/load-model.js'
import { SitectlError } from '../errors.js'
import { unique } from '../text.js'
import { imageRecordOf } from './build-needs.js'
import { claimProject } from './claim.js'
import { checkOwnership } from './guards.js'
import { inlineRecordFor } from './inline-content.js'
import { hintsFrom, type Observation, observe } from './observe.js'
import { afterRunning } from './one-shot-mounts.js'
import { makePlan, type PlanOptions } from './plan.js'
import { cacheEntryFor } from './receipt.js'
import { perform, type Run, type TimedStep } from './run.js'
import { runCommands } from './run-commands.js'
import { startServices } from './start.js'
import type { Step } from './steps.js'
import { DEFAULT_WAIT_SECONDS } from './wait.js'
import { checkWritable, makeRoom, writePlainArtifacts, writeSecrets } from './write-artifacts.js'

export interface ExecuteOptions extends PlanOptions {
  newSecrets?: boolean
  waitSeconds?: number
}

export interface Execution {
  observation: Observation
  entry: CacheEntry | undefined
  options: ExecuteOptions
  done: TimedStep[]
}

/** Carries out the plan, making it afresh after each step, since init and build change what is missing. */
export async function execute(run: Run, { entry, options, ...start }: Execution): Promise<Execution> {
  const done = [...start.done]
  checkWritable(
    run.site.checkout.dir,
    start.observation.artifacts.filter(({ fault }) => fault),
  )
  let observation = await claimProject(run, start.observation, options.newSecrets ?? false)
  forgetCacheEntry(run.site.checkout.dir)
  for (;;) {
    const [step] = makePlan({ observation, entry, options, done }).steps
    if (!step) return { observation, entry, options, done }
    const action = step.kind === 'init' ? runInit : step.kind === 'build' ? runBuild : runUp
    const work = async (): Promise<void> => {
      observation = await action(run, step, observation, options).catch(async (error: unknown) => {
        if (run.site.checkout.signal?.aborted) await stopOneOffs(run, observation)
        throw error
      })
    }
    done.push(await perform(run, step, work))
  }
}

async function runInit(run: Run, step: Step, before: Observation, options: ExecuteOptions): Promise<Observation> {
  const { checkout } = run.site
  const faulty = before.artifacts.filter(({ fault }) => fault)
  if (faulty.length + step.commands.length === 0) return remember(before, { initFinished: true })

  let now = remember(before, { initFinished: false, beforeInit: noteBeforeInit(before) })
  makeRoom(checkout.dir, faulty)
  const copies = writePlainArtifacts(checkout.dir, faulty)
  if (Object.keys(copies).length > 0) {
    // A copied .env may name the project, so the guards look again before secrets are made or commands run.
    now = await lookAgain(run, remember(now, { copies: { ...now.record.copies, ...copies } }), options)
  }
  const { project } = now.scope
  if (now.provisional && project && step.commands.length > 0)
    await checkOwnership(checkout, run.engine, { ...now, project })

  const secrets = faulty.filter(({ value_from }) => value_from === 'RandomSecret')
  // The containers are noted again, since only now is it certain which are the project's.
  now = remember(now, { beforeInit: noteBeforeInit(now) })
  await writeSecrets(checkout, now.model, secrets)
  now = remember(now, { secrets: unique([...now.record.secrets, ...secrets.map(({ path }) => path)]) })
  await runCommands(checkout, step.commands, run.reporter)

  const modelStands = now.model !== undefined && step.commands.length === 0
  now = await lookAgain(run, now, options, modelStands)
  checkInitialised(now, step)
  return remember(now, { initFinished: true })
}

async function runBuild(run: Run, step: Step, before: Observation, options: ExecuteOptions): Promise<Observation> {
  const buildable = before.builds.filter(({ policy }) => policy !== 'Never')
  const unfinished = buildable.filter(({ service }) => step.targets.includes(service))
  const started = withImages(
    before,
    unfinished.map((build) => [build.service, imageRecordOf(build, '')]),
  )
  await runCommands(run.site.checkout, step.commands, run.reporter)

  const now = await lookAgain(run, started, options)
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

async function runUp(run: Run, step: Step, before: Observation, options: ExecuteOptions): Promise<Observation> {
  const { model, modelResult } = before
  if (!modelResult.model || !model) throw modelError(modelResult.model ? '' : modelResult.complaint)
  if (before.record.inline || Object.keys(before.inlineContent).length > 0)
    remember(before, { inline: inlineRecordFor(before) })
  const start = { step, model, observation: before, waitSeconds: options.waitSeconds ?? DEFAULT_WAIT_SECONDS }
  let now = await startServices(run, start, () =>
    observe(run.site, run.engine, { model: modelResult, hints: hintsFrom(before) }),
  )

  // `up` can build too (--build, pull_policy: build), from inputs no older than the recorded ones.
  const rebuilt = now.builds.flatMap(({ service, image, id }): ImageEntries => {
    const known = now.record.images[service]
    return known && id && id !== before.docker.images.get(image)?.id ? [[service, { ...known, id }]] : []
  })
  run.site.checkout.signal?.throwIfAborted()
  if (rebuilt.length > 0 || now.record.beforeInit)
    now = withImages({ ...now, record: { ...now.record, beforeInit: undefined } }, rebuilt)
  saveCacheEntry(cacheEntryFor({ ...now, oneShotMounts: afterRunning(before.oneShotMounts, now.oneShotMounts) }))
  return now
}

type ImageEntries = [string, CheckoutRecord['images'][string]][]

function withImages(observation: Observation, entries: ImageEntries): Observation {
  return remember(observation, { images: { ...observation.record.images, ...Object.fromEntries(entries) } })
}

function remember(observation: Observation, change: Partial<CheckoutRecord>): Observation {
  const record = { ...observation.record, ...change }
  saveRecord(record)
  return { ...observation, record }
}

async function lookAgain(
  run: Run,
  before: Observation,
  options: ExecuteOptions,
  modelStands = false,
): Promise<Observation> {
  const model = modelStands ? before.modelResult : undefined
  const observation = await observe(run.site, run.engine, { model, hints: hintsFrom(before) })
  return claimProject(run, observation, options.newSecrets ?? false)
}

/** What an earlier, unfinished run noted stays: its containers still hold the oldest files. */
function noteBeforeInit({ record: { beforeInit }, artifacts, docker }: Observation): CheckoutRecord['beforeInit'] {
  return {
    artifacts: { ...Object.fromEntries(artifacts.map(({ path, stamp }) => [path, stamp])), ...beforeInit?.artifacts },
    containers: unique([...(beforeInit?.containers ?? []), ...docker.containers.map(({ id }) => id)]),
  }
}

function checkInitialised({ artifacts, modelResult }: Observation, step: Step): void {
  const faults = artifacts.flatMap(({ path, fault }) => (fault ? [`${path} ${fault}`] : []))
  if (faults.length > 0) {
    throw new SitectlError(`After init, ${faults.join(', ')}.`, {
      code: 'ArtifactMissing',
      advice: [
        step.commands.length > 0
          ? 'Make docker_compose_init write it, or put it there yourself.'
          : 'Put it there yourself.',
        'Or have sitectl write it: give it value_from or copy_from under init_artifacts.',
      ],
    })
  }
  if (!modelResult.model) throw modelError(modelResult.complaint)
}

/** The container of an interrupted `docker compose run` outlives its client when it ignores the signal. */
async function stopOneOffs({ site }: Run, { scope, docker }: Observation): Promise<void> {
  if (scope.project === undefined) return
  const engine = new Engine({ ...site.checkout, signal: AbortSignal.timeout(3000) })
  const older = new Set(docker.containers.map(({ id }) => id))
  try {
    const containers = await listContainers(engine, scope.project)
    const started = containers.filter(
      ({ id, role, state }) => role === 'one-off' && state === 'running' && !older.has(id),
    )
    await Promise.all(started.map(({ id }) => killContainer(engine, id)))
  } finally {
    engine.close()
  }
}
