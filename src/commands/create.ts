import { Args, Flags } from '@oclif/core'
import { BaseCommand } from '../cli/base-command.js'
import { completeCreateAnswers } from '../cli/create-questions.js'
import { waitTimeoutFlag, yesFlag } from '../cli/flags.js'
import { imageFlags } from '../cli/image-flags.js'
import { withRun } from '../cli/open-run.js'
import { commandText } from '../lib/text.js'
import { asFailure } from '../ui/failure.js'
import { dialogueOf } from '../ui/images.js'
import { outcomeDocument, outcomeLines } from '../ui/outcome.js'
import { canAsk } from '../ui/prompts.js'
import { createCheckout } from '../workflows/create/create.js'
import { parseRequests } from '../workflows/images/requests.js'
import { setImages } from '../workflows/images/set-images.js'
import { reconcile } from '../workflows/up.js'

export default class Create extends BaseCommand {
  static override summary = 'Make a new site from a plugin, and start it.'
  static override description =
    "Copies the plugin's template or clones its repository, writes sitectl.yaml and sitectl.lock, saves a context and reconciles. After a failure, the same command resumes."
  static override examples = [
    'sitectl create drupal-example --path my-site',
    'sitectl create wiki --path docs --set TITLE=Docs --tag db=17',
  ]
  static override args = { plugin: Args.string({ ignoreStdin: true, description: 'PLUGIN or PLUGIN/DEFINITION.' }) }
  static override flags = {
    path: Flags.string({ description: 'A new or empty folder.', helpValue: 'DIR' }),
    context: Flags.string({
      description: "The name of the context to save. The default is the folder's.",
      helpValue: 'NAME',
    }),
    'default-context': Flags.boolean({ default: false, description: 'Make it the current context.' }),
    'compose-project-name': Flags.string({
      description: "The Compose project's name, kept in the context.",
      helpValue: 'NAME',
    }),
    'template-repo': Flags.string({ description: 'Clone this repository instead.', helpValue: 'URL' }),
    'template-branch': Flags.string({ description: 'Clone this branch or tag.', helpValue: 'NAME' }),
    set: Flags.string({
      default: [],
      description: "Answer one of the definition's options. The value is taken literally.",
      helpValue: 'KEY=VALUE',
      multiple: true,
      multipleNonGreedy: true,
    }),
    ...imageFlags,
    'setup-only': Flags.boolean({ description: 'Stop before build and up.' }),
    'wait-timeout': waitTimeoutFlag,
    yes: yesFlag,
  }

  protected async execute(): Promise<object> {
    const { args, flags } = await this.parse(Create)
    const { signal, progress } = this.invocation
    const images = flags.tag || flags.image || flags['build-arg'] ? parseRequests(flags) : []
    const answers = await completeCreateAnswers({
      kind: args.plugin,
      path: flags.path,
      settings: flags.set,
      interactive: canAsk() && !flags.yes,
      signal,
    })
    const checkout = await createCheckout(
      {
        ...answers,
        source: { repo: flags['template-repo'], branch: flags['template-branch'] },
        contextName: flags.context,
        composeProjectName: flags['compose-project-name'],
        makeCurrent: flags['default-context'],
        signal,
      },
      progress.note,
    )
    if (images.length > 0) {
      await setImages(checkout, images, dialogueOf(progress, { yes: flags.yes, signal })).catch((error: unknown) => {
        const failure = asFailure(error)
        failure.advice.push("The site's files are in place. To resume, run the corrected command.")
        throw failure
      })
    }
    const start = `${commandText(['cd', checkout.typedDir])} && sitectl up`
    const options = { setupOnly: flags['setup-only'], waitSeconds: flags['wait-timeout'] }
    const outcome = await withRun(checkout, progress, (run) => reconcile(run, options)).catch((error: unknown) => {
      const failure = asFailure(error)
      if (answers.plugin.source === 'linked')
        failure.advice.push('If the fault is in the plugin, correct it and repeat the create command.')
      failure.advice.push(`The site's files are in place. To resume: ${start}`)
      throw failure
    })
    this.invocation.show(options.setupOnly ? [`The site is set up. Start it with: ${start}`] : outcomeLines(outcome))
    return { ...outcomeDocument(outcome), context: checkout.context?.name }
  }
}
