import { filesWithGeneratedValues } from '../site/artifacts/kinds.js'
import { checkCanHoldSecrets, checkWritable } from '../site/artifacts/write.js'
import { checkPluginDir } from '../site/plugin-dir.js'
import { checkCanStart } from './blockers/check.js'
import { checkCredentials, checkNoUnfinishedRestore, checkOwnership, checkStoresFree } from './guards.js'
import { checkNameNotLost } from './lost-name.js'
import type { Observation, Surveyed } from './observe/observe.js'
import { servicesBuiltBy } from './plan/build-step.js'
import { dataSteps, makePlan } from './plan/plan.js'
import { nameSteps } from './plan/preparation.js'
import type { Run } from './run.js'
import type { ReconcileOptions, Step } from './steps/step.js'
import { checkUnrecordedCopies } from './unrecorded-copies.js'

/** Throws for all that would fail or could cost data. The dry run and the real run both come through here. */
export async function preflight(run: Run, observation: Surveyed, options: ReconcileOptions): Promise<void> {
  const { identity, wanted, live, survey } = observation
  const { dir } = identity.project
  if (!identity.provisional) checkOwnership(run, observation, survey)
  checkNoUnfinishedRestore(observation, survey.stores)
  if (!identity.provisional && wanted.model) {
    checkStoresFree(observation, survey, wanted.model, [...nameSteps(survey), ...dataSteps(observation, options)])
  }
  await checkNameNotLost(run, observation, survey)
  // Until a fresh checkout has its env file, the data under today's name may be anybody's. Init looks again.
  const hasKnownData = !identity.provisional || observation.stored.record.project !== undefined
  if (!options.newSecrets && hasKnownData) await checkCredentials(run, observation, survey.stores)
  if (!options.newSecrets) await checkUnrecordedCopies(run, observation)
  checkWritable(dir, live.artifacts)
  await checkCanHoldSecrets(dir, live.artifacts)
  const { steps } = makePlan(observation, options)
  const commands = steps.flatMap((step) => ('commands' in step ? step.commands.list : []))
  for (const warning of checkPluginDir(run.site, commands)) run.reporter.warn(warning)
  await checkBuilds(observation, steps)
  await checkCanStart(run, observation, steps)
}

async function checkBuilds(observation: Observation, steps: Step[]): Promise<void> {
  const {
    identity: { project },
    wanted,
    live,
  } = observation
  const secrets = filesWithGeneratedValues(project.dir, wanted.definition.init_artifacts)
  const builds = servicesBuiltBy(steps).flatMap((service) => {
    const build = wanted.model?.services[service]?.build
    return build ? [{ service, build }] : []
  })
  if (secrets.length === 0 || builds.length === 0) return
  const { checkNoSecretIsBaked } = await import('../site/images/baked-secrets.js')
  checkNoSecretIsBaked(
    project.dir,
    builds,
    secrets,
    [...live.images.values()].some((image) => image.builtByClassicBuilder),
  )
}
