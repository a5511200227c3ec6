import { askCompose, type ComposeProject } from '../compose/project.js'
import { type Container, isAlive, listContainers } from '../docker/containers.js'
import { withEngine } from '../docker/engine.js'
import { uniqueBy } from '../lib/lists.js'
import { linesOf } from '../lib/text.js'
import type { Reporter } from '../reconcile/run.js'
import { runSteps } from '../reconcile/runner.js'
import { stopSteps } from '../reconcile/teardown/stop-order.js'
import { containersOf, indexContainers, projectsOf } from '../site/identity/site-containers.js'
import { unmanagedSite } from '../site/site.js'
import { identifyIfUsing } from '../site/site-files.js'
import { checkoutOfNone } from '../state/checkout.js'
import { readConfig } from '../state/contexts.js'
import { knownSites, type SiteEntry } from '../state/known-sites.js'

export interface StopOutcome {
  stopped: { name: string; dir: string; containers: string[] }[]
  /** The remote contexts, which are left as they are. */
  remote: string[]
}

/** Stops the services of every known site on this daemon, all sites at once. */
export async function stopAll(reporter: Reporter, signal: AbortSignal): Promise<StopOutcome> {
  const sites = knownSites(await readConfig())
  const remote = sites.flatMap(({ name, context }) => (context?.type === 'remote' ? [name] : []))
  if (sites.length === remote.length) return { stopped: [], remote }
  const checkout = { ...checkoutOfNone(), signal }
  return withEngine(checkout, async (engine) => {
    const index = indexContainers(await listContainers(engine))
    const found = sites.flatMap((site) =>
      projectsOf(site, index).map((project) => ({ site, containers: containersOf(site, project, index) })),
    )
    const running = uniqueBy(
      found.filter(({ containers }) => containers.some(isAlive)),
      ({ containers }) => containers[0]?.id,
    )
    const hooked = await Promise.all(running.map(({ site, containers }) => projectWithHooks(site, containers, signal)))
    const run = { site: unmanagedSite(checkout), engine, reporter }

    await Promise.all([
      runSteps(run, stopSteps(running.flatMap(({ containers }, at) => (hooked[at] ? [] : containers)))),
      ...hooked.map((project) => project && stopWithHooks(project, reporter)),
    ])
    // Compose passes over orphans, and gives up at a hook that fails.
    if (hooked.some(Boolean)) {
      const ids = new Set(running.flatMap(({ containers }) => containers.map(({ id }) => id)))
      await runSteps(run, stopSteps((await listContainers(engine)).filter(({ id }) => ids.has(id))))
    }
    const stopped = running.map(({ site: { name, dir }, containers }) => ({
      name,
      dir,
      containers: containers.filter(isAlive).map((each) => each.name),
    }))
    return { stopped, remote }
  })
}

/** Only Compose runs a service's pre_stop hooks. */
async function projectWithHooks(
  site: SiteEntry,
  containers: Container[],
  signal: AbortSignal,
): Promise<ComposeProject | undefined> {
  const identity = await identifyIfUsing('pre_stop', site, containers, signal)
  return identity?.name === containers[0]?.project ? identity?.project : undefined
}

async function stopWithHooks(project: ComposeProject, reporter: Reporter): Promise<void> {
  const { ok, stderr } = await askCompose(project, ['--profile', '*', 'stop'])
  project.signal?.throwIfAborted()
  if (!ok) reporter.warn(`Compose could not stop the site in ${project.dir}: ${linesOf(stderr).at(-1)}`)
}
