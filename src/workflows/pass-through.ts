import { flagValues, splitArguments } from '../compose/arguments.js'
import type { Target } from '../docker/cli.js'
import { passToCompose } from '../docker/pass-through.js'
import type { Reporter } from '../reconcile/run.js'
import { mayKeepName } from '../site/identity/kept-name.js'
import type { Checkout } from '../state/checkout.js'
import { isNestedRun } from '../state/nesting.js'

/** These start containers, or remove the ones that hold anonymous volumes. */
const CHANGES_DATA = ['up', 'create', 'run', 'start', 'restart', 'scale', 'watch', 'down', 'rm']
const CHANGES_OR_ENTERS = ['exec', 'attach', 'cp', 'stop', 'kill', 'pause', 'unpause', 'wait', 'commit', 'export']

/** Runs Compose as typed, but on this checkout's own project and never on another's. Resolves to its exit code. */
export async function passThrough(
  checkout: Checkout,
  args: string[],
  reporter: Reporter,
  runCompose = (target: Target): Promise<number> => passToCompose(target, args),
): Promise<number> {
  const typed = splitArguments(args)
  const { flags, verb = '', rest } = typed
  // With -p the user has chosen. A definition's command runs after its parent's checks.
  const isChosen = flagValues(flags, '--project-name', '-p').length > 0 || isNestedRun(checkout.dir)
  if (isChosen || rest[0] === '--help' || flagValues(flags, '--file', '-f').includes('-')) return runCompose(checkout)
  if (!CHANGES_DATA.includes(verb)) {
    const isGuarded = CHANGES_OR_ENTERS.includes(verb)
    if (!isGuarded && !mayKeepName(checkout.dir)) return runCompose(checkout)
    const known =
      flags.length === 0
        ? await (await import('../site/identity/known-project.js')).knownProject(checkout, isGuarded)
        : undefined
    if (known) return runCompose(known)
  }
  const { guardedCompose } = await import('./guarded-compose.js')
  const level = CHANGES_DATA.includes(verb) ? 'data' : CHANGES_OR_ENTERS.includes(verb) ? 'owner' : 'name'
  return guardedCompose(checkout, { typed, level, reporter, runCompose })
}
