import type { Target } from '../docker/cli.js'
import type { Mount } from './model.js'
import { checkCompose } from './version.js'

/** What differs between the supported versions of Compose. */
export interface ComposeAbilities {
  /** It makes a network anew when the hash in its label is out of date. */
  recreatesNetworks: boolean
  /** Whether Docker makes a folder where the source of this bind mount is missing. Otherwise the start fails. */
  createsSource(mount: Mount): boolean
}

/** A build that says "dev" counts as the newest. */
export async function composeAbilities(target: Target): Promise<ComposeAbilities> {
  const [, major = Number.POSITIVE_INFINITY, minor = 0] = (/(\d+)\.(\d+)/.exec(await checkCompose(target)) ?? []).map(
    Number,
  )
  return {
    recreatesNetworks: major > 2 || minor >= 31,
    // The model leaves out the default, which was false in version 2 and is true since.
    createsSource: ({ bind }) => bind?.create_host_path ?? (major > 2 || (!bind && minor > 29)),
  }
}
