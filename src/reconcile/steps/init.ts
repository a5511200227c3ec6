import { modelError } from '../../compose/load.js'
import { SitectlError } from '../../lib/errors.js'
import { unique } from '../../lib/lists.js'
import { describeFaults } from '../../site/artifacts/artifacts.js'
import { makeRoom, writePlainArtifacts, writeSecrets } from '../../site/artifacts/write.js'
import { checkOwnership } from '../../site/identity/ownership.js'
import type { CheckoutRecord } from '../../state/record.js'
import type { Observation } from '../observe/observe.js'
import type { Run } from '../run.js'
import type { ExecuteOptions } from '../runner.js'
import { lookAgain, remember } from './between-steps.js'
import { runCommands } from './run-commands.js'
import type { Step } from './step.js'

export async function runInit(
  run: Run,
  step: Step,
  before: Observation,
  options: ExecuteOptions,
): Promise<Observation> {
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
  // The commands may name the project yet, but they run under the name that it has now.
  if (now.provisional && project && step.commands.length > 0) {
    await checkOwnership(checkout, run.engine, { ...now, project })
  }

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

/** What an earlier, unfinished run noted stays: its containers still hold the oldest files. */
function noteBeforeInit({ record: { beforeInit }, artifacts, docker }: Observation): CheckoutRecord['beforeInit'] {
  return {
    artifacts: { ...Object.fromEntries(artifacts.map(({ path, stamp }) => [path, stamp])), ...beforeInit?.artifacts },
    containers: unique([...(beforeInit?.containers ?? []), ...docker.containers.map(({ id }) => id)]),
  }
}

function checkInitialised({ artifacts, modelResult }: Observation, step: Step): void {
  const faults = describeFaults(artifacts)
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
