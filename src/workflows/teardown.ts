import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { forgetCacheEntry, saveRecord } from '../cache/save.js'
import { removeContainer } from '../docker/containers.js'
import { removeVolume } from '../docker/resources.js'
import { hasErrorCode, messageOf, SitectlError } from '../lib/errors.js'
import { fileError, isWithin } from '../lib/files.js'
import { unique } from '../lib/lists.js'
import type { Kept } from '../reconcile/outcome.js'
import { perform, type Run, type TimedStep } from '../reconcile/run.js'
import { runCommands } from '../reconcile/steps/run-commands.js'
import type { Step } from '../reconcile/steps/step.js'
import { chooseRemovals, type TeardownMode } from '../reconcile/teardown/choose.js'
import { type Inventory, isUncharted, takeInventory } from '../reconcile/teardown/inventory.js'
import { planTeardown } from '../reconcile/teardown/plan.js'
import { checkRemovable, removalsSparing } from '../site/artifacts/removal.js'
import { checkOwnership } from '../site/identity/ownership.js'

export interface Teardown {
  inventory: Inventory
  steps: Step[]
  kept: Kept[]
  /** What the user types to go ahead. */
  phrase: string
}

/** Shows the list and returns only if the user agrees. */
export type Confirm = (teardown: Teardown) => Promise<void>

/** Plans a teardown and checks all of it, changing nothing. */
export async function prepareTeardown({ site, engine }: Run, mode: TeardownMode): Promise<Teardown> {
  const { dir, context } = site.checkout
  const inventory = await takeInventory(site, engine)
  await checkOwnership(site.checkout, engine, inventory)
  const choice = chooseRemovals(inventory, mode)
  const paths = unique(choice.artifacts.flatMap(({ realPath }) => removalsSparing(dir, realPath, choice.spared)))
  const folders = choice.artifacts.filter(({ artifact }) => artifact.path.endsWith('/')).map(({ realPath }) => realPath)
  const goesWithFolder = (path: string): boolean =>
    folders.some((each) => each !== path && paths.includes(each) && isWithin(each, path))
  const files = paths.filter((path) => !goesWithFolder(path))
  for (const path of files) checkRemovable(join(dir, path))
  const phrase = `${mode === 'clean' ? 'delete' : 'reset'} ${context?.name ?? inventory.project}`
  return { inventory, steps: planTeardown(inventory, mode, choice, files), kept: choice.kept, phrase }
}

/** The caller holds the lock. */
export async function executeTeardown(run: Run, { inventory, steps }: Teardown): Promise<TimedStep[]> {
  const { record, project, model } = inventory
  // If this is interrupted after .env has gone, only the record knows which project it was.
  const externalVolumes = Object.values(model?.volumes ?? {}).flatMap(({ name, external }) => (external ? [name] : []))
  const claim = {
    name: project,
    daemon: (await run.engine.info()).id,
    claimedAt: Date.now(),
    initVolumes: [],
    externalVolumes,
  }
  const known = { ...claim, ...record.project, name: project, claimedAt: claim.claimedAt }
  saveRecord({ ...record, project: isUncharted(inventory) ? undefined : known })
  forgetCacheEntry(record.dir)
  const done: TimedStep[] = []
  for (const step of steps) done.push(await perform(run, step, () => carryOut(run, step, inventory)))
  return done
}

async function carryOut({ site, engine, reporter }: Run, step: Step, { docker }: Inventory): Promise<void> {
  const [target = ''] = step.targets
  if (step.kind === 'down') {
    await runCommands(site.checkout, step.commands, reporter)
    // Compose overlooks some of its own: hook runners, and `run` containers that are still going.
    const listed = new Set(step.targets)
    await Promise.all(
      docker.containers.filter(({ name }) => listed.has(name)).map(({ id }) => removeContainer(engine, id)),
    )
  } else if (step.kind === 'remove-volume') {
    // `down -v` exits 0 even when a volume stays, so each is removed, or seen to be gone, by name.
    await removeVolume(engine, target).catch((error: unknown) => {
      throw hasErrorCode(error, 'DockerRefused') ? volumeSurvivedError(target, error) : error
    })
  } else {
    removeFile(join(site.checkout.dir, target))
  }
}

function removeFile(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true })
  } catch (error) {
    throw fileError('remove', path, error)
  }
}

function volumeSurvivedError(name: string, cause: unknown): SitectlError {
  return new SitectlError(`The volume ${name} could not be removed, so the files that open it were kept.`, {
    code: 'VolumeInUse',
    details: [messageOf(cause)],
    advice: [`See what uses it, remove that, and run the command again: docker ps -a --filter volume=${name}`],
  })
}
