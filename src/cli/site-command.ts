import { SitectlError } from '../lib/errors.js'
import { loadSite } from '../site/site.js'
import { chooseCheckout } from '../state/checkout.js'
import { BaseCommand } from './base-command.js'
import { contextFlag } from './flags.js'
import { localCheckout } from './local-checkout.js'
import type { OclifOptions } from './oclif.js'
import { type SiteHandle, siteHandle } from './site-handle.js'
import { watchingStreams } from './stray-streams.js'

export interface OpenOptions {
  /** Also accept a site of another plugin, or of none. */
  anySite?: boolean
}

/** The base of a plugin's own command. It brings `--context`, `--json` and sitectl's way of showing errors. */
export abstract class SiteCommand extends BaseCommand {
  static override baseFlags = { context: contextFlag }

  readonly #unread = new AbortController()

  override async run(): Promise<void> {
    await this.invocation.run(() => watchingStreams(this.#unread, async () => (await this.execute()) ?? undefined))
    this.parsed = true
  }

  /** Finds the checkout as every sitectl command does, and checks that it is a site of this command's plugin. */
  protected async openSite({ anySite = false }: OpenOptions = {}): Promise<SiteHandle> {
    const checkout = localCheckout(await chooseCheckout(await this.contextName()))
    // Only commands under their plugin's name are loaded.
    const [own] = this.id?.split(':') ?? []
    const { plugin } = anySite ? { plugin: own } : await loadSite(checkout)
    if (plugin === own) return siteHandle(checkout, this.invocation, this.#unread.signal)
    throw new SitectlError(`${checkout.dir} is not a ${own} site.`, {
      code: 'WrongPlugin',
      details: [plugin ? `It uses the plugin ${plugin}.` : 'It uses no plugin.'],
      advice: [`Run this in the folder of a ${own} site, or name one: sitectl --context NAME ${own} ...`],
    })
  }

  protected async contextName(): Promise<string | undefined> {
    return (await this.parse()).flags.context
  }
}

/** The base of a command that wraps a tool. `this.argv` holds every argument as typed, `--help` and `--json` too. */
export abstract class PassThroughCommand extends SiteCommand {
  /** Tells the entry point to keep oclif away from the arguments. */
  static readonly passesThrough = true
  static override strict = false
  static override usage = '[ARGUMENT...]'
  static override enableJsonFlag = false
  static override baseFlags: typeof SiteCommand.baseFlags = {
    context: { ...contextFlag, hidden: true },
  }

  protected override async contextName(): Promise<string | undefined> {
    const { typed }: OclifOptions = this.config.options
    return typed?.context
  }
}
