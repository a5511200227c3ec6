import { loadModel, modelError } from '../compose/load.js'
import { captureDocker } from '../docker/cli.js'
import { listContainers } from '../docker/containers.js'
import { withEngine } from '../docker/engine.js'
import { passToCompose } from '../docker/pass-through.js'
import { SitectlError } from '../lib/errors.js'
import { linesOf } from '../lib/text.js'
import { type ServiceUrl, urlsOf } from '../site/urls.js'
import { type Checkout, chooseCheckout } from '../state/checkout.js'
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
    return {
      dir: checkout.dir,
      compose: (args) => passToCompose(checkout, args, { stdoutToStderr: this.invocation.json }),
      composeOutput: (args) => composeOutput(checkout, args),
      urls: () => runningUrls(checkout),
    }
  }
}

async function composeOutput(checkout: Checkout, args: string[]): Promise<string> {
  const { ok, stdout, stderr } = await captureDocker(checkout, ['compose', ...args])
  if (ok) return stdout
  throw new SitectlError(`docker compose ${args[0]} failed.`, { code: 'CommandFailed', details: linesOf(stderr) })
}

async function runningUrls(checkout: Checkout): Promise<ServiceUrl[]> {
  return withEngine(checkout, async (engine) => {
    const result = await loadModel(checkout)
    if (!result.model) throw modelError(result.complaint)
    return urlsOf(await listContainers(engine, result.model.name), checkout.env)
  })
}
