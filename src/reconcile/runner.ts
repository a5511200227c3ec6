import type { CacheEntry } from '../cache/entry.js'
import { forgetCacheEntry } from '../cache/save.js'
import { killContainer, listContainers } from '../docker/containers.js'
import { withEngine } from '../docker/engine.js'
import { checkWritable } from '../site/artifacts/write.js'
import { claimProject } from './claim.js'
import type { Observation } from './observe/observe.js'
import { makePlan, type PlanOptions } from './plan/plan.js'
import { perform, type Run, type TimedStep } from './run.js'
import { runBuild } from './steps/build.js'
import { runInit } from './steps/init.js'
import { runUp } from './steps/up.js'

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

/** The container of an interrupted `docker compose run` outlives its client when it ignores the signal. */
async function stopOneOffs({ site }: Run, { scope, docker }: Observation): Promise<void> {
  if (scope.project === undefined) return
  const older = new Set(docker.containers.map(({ id }) => id))
  return withEngine({ ...site.checkout, signal: AbortSignal.timeout(3000) }, async (engine) => {
    const containers = await listContainers(engine, scope.project)
    const started = containers.filter(
      ({ id, role, state }) => role === 'one-off' && state === 'running' && !older.has(id),
    )
    await Promise.all(started.map(({ id }) => killContainer(engine, id)))
  })
}
