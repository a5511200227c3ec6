import { askCompose, openProject } from '../compose/project.js'
import { withEngine } from '../docker/engine.js'
import { passToCompose } from '../docker/pass-through.js'
import { SitectlError } from '../lib/errors.js'
import { linesOf } from '../lib/text.js'
import type { Reporter } from '../reconcile/run.js'
import { readSiteFacts } from '../site/facts.js'
import { modelOf } from '../site/identity/identify.js'
import { type ServiceUrl, urlsOf } from '../site/urls.js'
import { type Checkout, chooseCheckout } from '../state/checkout.js'
import { passThrough } from '../workflows/pass-through.js'
import { BaseCommand } from './base-command.js'
import { contextFlag } from './flags.js'
import { localCheckout } from './local-checkout.js'

/** A checkout, as a plugin's command sees it. */
export interface SiteHandle {
  /** The checkout's real path. */
  dir: string
  /** Runs Compose on the user's terminal. Resolves to its exit code. */
  compose(args: string[]): Promise<number>
  /** Runs Compose and resolves to what it printed. Throws when it fails. */
  composeOutput(args: string[]): Promise<string>
  /** Where the running services can be opened. */
  urls(): Promise<ServiceUrl[]>
}

/** The base of a plugin's own command. It brings `--context`, `--json` and sitectl's way of showing errors. */
export abstract class SiteCommand extends BaseCommand {
  static override baseFlags = { context: contextFlag }

  /** Finds the checkout as every sitectl command does. */
  protected async openSite(): Promise<SiteHandle> {
    const { flags } = await this.parse()
    const checkout = localCheckout(await chooseCheckout(flags.context))
    const { json, progress } = this.invocation
    return {
      dir: checkout.dir,
      compose: (args) =>
        passThrough(checkout, args, progress, (target) => passToCompose(target, args, { stdoutToStderr: json })),
      composeOutput: (args) => composeOutput(checkout, args, progress),
      urls: () => runningUrls(checkout),
    }
  }
}

async function composeOutput(checkout: Checkout, args: string[], reporter: Reporter): Promise<string> {
  let output = ''
  await passThrough(checkout, args, reporter, async (target) => {
    const { ok, stdout, stderr } = await askCompose({ ...target, flags: [] }, args)
    if (!ok)
      throw new SitectlError(`docker compose ${args[0]} failed.`, { code: 'CommandFailed', details: linesOf(stderr) })
    output = stdout
    return 0
  })
  return output
}

async function runningUrls(checkout: Checkout): Promise<ServiceUrl[]> {
  return withEngine(checkout, async (engine) => {
    const { identity, live } = await readSiteFacts(openProject(checkout), engine, { provisional: false })
    modelOf(identity)
    return urlsOf(live.containers, checkout.env)
  })
}
