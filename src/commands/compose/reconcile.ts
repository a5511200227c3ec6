import { Args, Flags } from '@oclif/core'
import { CheckoutCommand } from '../../cli/checkout-command.js'
import { dryRunFlag, noSnapshotFlag, waitTimeoutFlag, yesFlag } from '../../cli/flags.js'
import { usageError } from '../../lib/errors.js'
import type { Outcome } from '../../reconcile/outcome.js'
import type { Run } from '../../reconcile/run.js'
import type { ReconcileOptions } from '../../reconcile/steps/step.js'
import type { TeardownList } from '../../reconcile/teardown/list.js'
import { outcomeDocument, outcomeLines } from '../../ui/outcome.js'
import { confirmTeardown } from '../../ui/prompts.js'
import { reconcile } from '../../workflows/up.js'

interface Result {
  outcome: Outcome
  list?: TeardownList
}

export default class Reconcile extends CheckoutCommand {
  static override summary = 'Bring the site to its declared state: init, build, up.'
  static override description = 'The same as sitectl up.'
  static override examples = ['sitectl compose reconcile --dry-run', 'sitectl compose reconcile --force']
  static override strict = false
  static override args = {
    service: Args.string({ ignoreStdin: true, description: 'Only these services, and what they need.' }),
  }
  static override flags = {
    profile: Flags.string({
      description: 'Also start the services of this profile. It replaces COMPOSE_PROFILES.',
      helpValue: 'NAME',
      multiple: true,
      multipleNonGreedy: true,
    }),
    build: Flags.boolean({ description: 'Build the images, also those that look up to date.' }),
    'remove-orphans': Flags.boolean({
      description: 'Remove every container whose service is gone, also one that holds data.',
    }),
    'no-build': Flags.boolean({ hidden: true }),
    detach: Flags.boolean({ char: 'd', hidden: true }),
    force: Flags.boolean({ description: 'Ignore the cache, and rerun build and up.' }),
    'dry-run': dryRunFlag,
    'wait-timeout': waitTimeoutFlag,
    'reset-init': Flags.boolean({ description: 'First delete the declared artifacts and the init volumes.' }),
    'new-secrets': Flags.boolean({ description: 'Generate lost secrets anew although their data survives.' }),
    adopt: Flags.boolean({ description: 'Take over the data of a checkout that is no longer there.' }),
    'no-snapshot': noSnapshotFlag,
    yes: yesFlag,
  }

  protected async execute(): Promise<object> {
    this.invocation.runsSteps = true
    const { flags, argv } = await this.parse(Reconcile)
    if (flags['reset-init'] && argv.length > 0)
      throw usageError('--reset-init resets the whole site, so it takes no service.')
    const options = {
      services: argv.map(String),
      profiles: flags.profile,
      build: flags.build,
      noBuild: flags['no-build'],
      removeOrphans: flags['remove-orphans'],
      force: flags.force,
      dryRun: flags['dry-run'],
      waitSeconds: flags['wait-timeout'],
      newSecrets: flags['new-secrets'],
      adopt: flags.adopt,
      noSnapshot: flags['no-snapshot'],
    }
    const { outcome, list } = await this.withRun<Result>(flags.context, async (run) =>
      flags['reset-init'] ? this.#reset(run, options, flags.yes) : { outcome: await reconcile(run, options) },
    )
    this.invocation.show(outcomeLines(outcome, { everyCondition: true, list }))
    return outcomeDocument(outcome)
  }

  async #reset(run: Run, options: ReconcileOptions, yes: boolean): Promise<Result> {
    const { resetInit } = await import('../../workflows/reset.js')
    const { outcome, teardown } = await resetInit(
      run,
      options,
      confirmTeardown({ yes, signal: this.invocation.signal }),
    )
    if (!options.dryRun || this.invocation.json) return { outcome }
    const { listTeardown } = await import('../../reconcile/teardown/list.js')
    return { outcome, list: await listTeardown(run.site.checkout, teardown) }
  }
}
