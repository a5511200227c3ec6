import { type ComposeArguments, flagValues, hasSwitch, splitArguments } from '../compose/arguments.js'
import type { Target } from '../docker/cli.js'
import { HeadStart } from '../docker/head-start.js'
import { passToCompose } from '../docker/pass-through.js'
import type { Reporter } from '../reconcile/run.js'
import { mayKeepName } from '../site/identity/kept-name.js'
import type { Checkout } from '../state/checkout.js'
import { isNestedRun } from '../state/nesting.js'
import type { GuardedCall } from './guarded-compose.js'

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
  const { flags, rest } = typed
  // With -p the user has chosen. A definition's command runs after its parent's checks.
  const isChosen = flagValues(flags, '--project-name', '-p').length > 0 || isNestedRun(checkout.dir)
  if (isChosen || rest[0] === '--help' || flagValues(flags, '--file', '-f').includes('-')) return runCompose(checkout)
  const level = levelOf(typed)
  if (level !== 'data') {
    const isGuarded = level === 'owner'
    if (!isGuarded && !mayKeepName(checkout.dir)) return runCompose(checkout)
    const known = flags.length === 0 ? await shortCut(checkout, isGuarded) : undefined
    if (known) return runCompose(known)
  }
  const { guardedCompose } = await import('./guarded-compose.js')
  return guardedCompose(checkout, { typed, level, reporter, runCompose })
}

/** The connection to the daemon opens while the code loads. */
async function shortCut(checkout: Checkout, checkOwner: boolean): Promise<Target | undefined> {
  const headStart = new HeadStart(checkout, { calls: [], daemon: checkOwner })
  try {
    const { knownProject } = await import('../site/identity/known-project.js')
    return await knownProject({ ...checkout, headStart }, checkOwner)
  } finally {
    headStart.discard()
  }
}

function levelOf({ flags, verb = '', rest }: ComposeArguments): GuardedCall['level'] {
  if (!CHANGES_DATA.includes(verb)) return CHANGES_OR_ENTERS.includes(verb) ? 'owner' : 'name'
  // The later words of a `run` are its command's.
  const own = [
    ...flags,
    ...(verb === 'run'
      ? rest.slice(
          0,
          rest.findIndex((word) => !word.startsWith('-')),
        )
      : rest),
  ]
  return hasSwitch(own, '--dry-run') || hasSwitch(own, '--help') ? 'name' : 'data'
}
