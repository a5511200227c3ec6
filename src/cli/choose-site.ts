import { SitectlError } from '../lib/errors.js'
import { loadSite, type Site } from '../site/site.js'
import { type Choice, chooseCheckout } from '../state/checkout.js'

export interface ChosenSite {
  choice?: Choice
  site?: Site
  /** Why the site could not be chosen or read. */
  error?: SitectlError
}

/** The site whose commands apply, if any. A broken one must not stop the help, or a plugin's command. */
export async function chooseSite(context: string | undefined): Promise<ChosenSite> {
  try {
    const choice = await chooseCheckout(context)
    return { choice, site: choice.kind === 'local' ? await loadSite(choice.checkout) : undefined }
  } catch (error) {
    if (error instanceof SitectlError) return { error }
    throw error
  }
}
