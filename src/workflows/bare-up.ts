import { type Model, selectedPart } from '../compose/model.js'
import { composeCommand, openProject } from '../compose/project.js'
import { checkCompose } from '../compose/version.js'
import { tellOfUnappliedVolumes } from '../reconcile/notices.js'
import { identityOf, type Outcome } from '../reconcile/outcome.js'
import { plainUp } from '../reconcile/plan/commands.js'
import { type Run, withSignal } from '../reconcile/run.js'
import { withSelection } from '../reconcile/selection.js'
import { runCommands } from '../reconcile/steps/run-commands.js'
import type { ReconcileOptions } from '../reconcile/steps/step.js'
import { readSiteFacts, type SiteFacts } from '../site/facts.js'
import { modelOf } from '../site/identity/identify.js'
import { urlsOf } from '../site/urls.js'
import { withCheckoutLock } from '../state/lock.js'
import { isNestedRun } from '../state/nesting.js'
import { prepareStart, refreshFacts } from './plain-start.js'

/** A plain up where there is nothing to reconcile: in an unmanaged checkout, or from a definition's own command. */
export async function bareUp(whole: Run, options: ReconcileOptions): Promise<Outcome> {
  const { noBuild = false, removeOrphans = false, build } = options
  const run = await withSelection(whole, options)
  const { site, engine, services } = run
  const nested = isNestedRun(site.checkout.dir)
  const read = async (): Promise<SiteFacts> => {
    const facts = await readSiteFacts(openProject(site.checkout), engine, { provisional: false })
    if (!facts.identity.loaded?.model) await checkCompose(site.checkout)
    modelOf(facts.identity)
    return facts
  }
  const first = await read()
  return withCheckoutLock(site.checkout, run.reporter.note, async ({ waited, signal }) => {
    const locked = withSignal(run, signal)
    const facts = waited ? await read() : first
    // The run that called this one has done the checks.
    const start = {
      select: (model: Model) => (services ? selectedPart(model, services) : model),
      orphans: removeOrphans ? 'remove' : services ? 'leave' : 'plain',
      reattach: true,
      creates: true,
      isOwnProject: true,
    } as const
    const claimed = !nested && (await prepareStart(locked, facts, start))
    const up = plainUp(facts, noBuild, services)
    const builds = build ? [composeCommand(up.project, ['build'], services)] : []
    await runCommands(locked, { ...up, list: [...builds, ...up.list] })
    const { live } = await refreshFacts(run, facts, claimed)
    tellOfUnappliedVolumes(run, facts)
    const urls = urlsOf(live.containers, site.checkout.env)
    return { project: identityOf(facts), cache: 'bypassed', dryRun: false, conditions: [], steps: [], urls }
  })
}
