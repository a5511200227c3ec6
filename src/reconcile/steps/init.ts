import { openProject } from '../../compose/project.js'
import { SitectlError } from '../../lib/errors.js'
import { excludeFromGit } from '../../lib/git-exclude.js'
import type { Artifact, WriteContext } from '../../site/artifacts/kind.js'
import { kindOf } from '../../site/artifacts/kinds.js'
import { artifactUses } from '../../site/artifacts/uses.js'
import { completeEnvFiles, makeRoom, mountedPaths, writeFirst, writeLast } from '../../site/artifacts/write.js'
import { modelOf } from '../../site/identity/identify.js'
import { recordCopies, recordInitFinished, recordInitStarted } from '../../state/record-changes.js'
import { checkCanStart } from '../blockers/check.js'
import { reobserve } from '../claim.js'
import { checkCredentials, checkOwnership } from '../guards.js'
import { type Observation, withRecord } from '../observe/observe.js'
import { setUpCommands } from '../plan/commands.js'
import { initCauses } from '../plan/conditions.js'
import { makePlan } from '../plan/plan.js'
import type { Run } from '../run.js'
import { runCommands } from './run-commands.js'
import type { InitStep } from './step.js'

export async function runInit(run: Run, step: InitStep): Promise<Observation> {
  const { artifacts, commands, options } = step
  const { definition, checkout } = run.site
  const { dir } = checkout
  let now = step.observation
  if (artifacts.length + commands.list.length === 0) return withRecord(now, recordInitFinished(now.stored.record))

  // After an update that was cut short, the init commands are no more due than they were before it.
  const isUpdate = now.stored.record.initFinished && initCauses(now).length === 0
  const note = (observation: Observation): Observation => noteInit(observation, isUpdate)
  const afterChange = async (copies: Record<string, string>): Promise<Observation> =>
    note(await reobserve(run, withRecord(now, recordCopies(now.stored.record, copies)), options))
  // An env file may show steps that must come first. Init is then planned again, after them.
  const mustWait = (): boolean => !isUpdate && makePlan(now, options).steps[0]?.kind !== 'init'

  now = note(now)
  const faulty = artifacts.filter(({ fault }) => fault)
  makeRoom(dir, faulty)
  await excludeFromGit(artifacts.filter(({ inferred }) => !inferred).map(({ file }) => file))
  const copies = writeFirst(faulty, artifactUses(now, definition))
  const copied = faulty.filter(({ path }) => path in copies)
  const declared = now.live.artifacts.map(({ file }) => file)
  const mounted = artifacts.some((each) => kindOf(each).writeLast) ? await mountedPaths(openProject(checkout)) : []
  const context = (): WriteContext => ({ ...artifactUses(now, definition), declared, mounted })
  await writeLast(copied, context())
  if (copied.length > 0) {
    // A copied .env may name the project, so the guards look again before secrets are made or commands run.
    now = await afterChange(copies)
    if (mustWait()) return now
  }
  // The commands may name the project yet, but they run under the name that it has now.
  if (now.identity.provisional && now.survey) {
    checkOwnership(run, now, now.survey)
    if (!options.newSecrets) await checkCredentials(run, now, now.survey.stores)
  }
  if (now.live.artifacts.some(lacksKeys)) {
    now = await afterChange(completeEnvFiles(now.live.artifacts, context()))
    if (mustWait()) return now
  }
  await writeLast(
    artifacts.filter((each) => !copied.includes(each) && (each.fault || !lacksKeys(each))),
    context(),
  )

  await runCommands(run, setUpCommands(now, commands.list))
  const reuseModel = now.wanted.model !== undefined && commands.list.length === 0
  now = await reobserve(run, now, options, { reuseModel, quiet: true })
  checkInitialised(now, step)
  now = withRecord(now, recordInitFinished(now.stored.record))
  // Until now, the commands could have made anything that is missing.
  if (commands.list.length > 0) await checkCanStart(run, now, makePlan(now, options, [step]).steps)
  return now
}

function lacksKeys({ update }: Artifact): boolean {
  return update?.kind === 'keys'
}

function noteInit(observation: Observation, isFinished: boolean): Observation {
  const { artifacts, containers } = observation.live
  const stamps = Object.fromEntries(artifacts.map(({ path, stamp }) => [path, stamp]))
  const record = recordInitStarted(
    observation.stored.record,
    stamps,
    containers.map(({ id }) => id),
  )
  return withRecord(observation, isFinished ? recordInitFinished(record) : record)
}

function checkInitialised({ live, identity }: Observation, step: InitStep): void {
  const faulty = live.artifacts.filter(({ fault }) => fault)
  if (faulty.length > 0) {
    const faults = faulty.map(
      ({ path, fault }) => `${path} is ${fault === 'missing' || fault === 'empty' ? fault : 'not as declared'}`,
    )
    throw new SitectlError(`After init, ${faults.join(', ')}.`, {
      code: 'ArtifactMissing',
      advice: [
        step.commands.list.length > 0
          ? 'Make docker_compose_init write it, or put it there yourself.'
          : 'Put it there yourself.',
        'Or have sitectl write it: give it value_from or copy_from under init_artifacts.',
      ],
    })
  }
  modelOf(identity)
}
