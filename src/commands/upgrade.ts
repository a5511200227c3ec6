import { Flags } from '@oclif/core'
import { CheckoutCommand } from '../cli/checkout-command.js'
import { dryRunFlag, yesFlag } from '../cli/flags.js'
import { tell } from '../ui/output.js'
import { requireConsent } from '../ui/prompts.js'
import { upgradeDocument, upgradedLines, upgradeLines, upgradeWarnings } from '../ui/upgrade.js'
import type { UpgradePlan } from '../workflows/upgrade/plan.js'
import { upgrade } from '../workflows/upgrade/upgrade.js'

export default class Upgrade extends CheckoutCommand {
  static override summary = 'Move the site to the installed version of its plugin.'
  static override description =
    "Writes the plugin's definition to sitectl.lock, and brings in the template's files that the site has not edited. An edited file is kept, and the template's lines that it lacks are shown. It changes no container: the next up does."
  static override examples = ['sitectl upgrade --dry-run', 'sitectl upgrade --yes']
  static override flags = {
    definition: Flags.string({ description: 'Move to this definition of the plugin.', helpValue: 'NAME' }),
    diff: Flags.boolean({ default: false, description: 'Also show edited files that the template has not changed.' }),
    'add-missing': Flags.boolean({
      default: false,
      description: "Also add the template's files that the site has deleted.",
    }),
    'template-repo': Flags.string({ description: 'From now on, follow this repository.', helpValue: 'URL' }),
    'template-branch': Flags.string({ description: 'From now on, follow this branch or tag.', helpValue: 'NAME' }),
    'dry-run': dryRunFlag,
    yes: yesFlag,
  }

  protected async execute(): Promise<object> {
    const { flags } = await this.parse(Upgrade)
    const { progress, signal } = this.invocation
    const dryRun = flags['dry-run']
    const source = { repo: flags['template-repo'], branch: flags['template-branch'] }
    const show = (plan: UpgradePlan): void => {
      // Under --json, a person who is asked must still see the plan.
      if (this.invocation.json && !flags.yes && !dryRun) tell(upgradeLines(plan))
      this.invocation.show(upgradeLines(plan))
      for (const warning of upgradeWarnings(plan)) progress.warn(warning)
    }
    const plan = await upgrade(
      await this.openCheckout(flags.context),
      { definition: flags.definition, source, everyEdit: flags.diff, addMissing: flags['add-missing'], dryRun },
      {
        note: progress.note,
        confirm: (planned) => {
          show(planned)
          return requireConsent('Upgrade the site?', { yes: flags.yes, signal })
        },
      },
    )
    if (dryRun || !plan.hasChanges) show(plan)
    if (!dryRun || !plan.hasChanges) this.invocation.show(upgradedLines(plan))
    return { ...upgradeDocument(plan), dryRun }
  }
}
