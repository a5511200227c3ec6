import { type ComposeArguments, flagValues, hasSwitch, splitArguments } from '../compose/arguments.js'
import type { Target } from '../docker/cli.js'
import { passToCompose } from '../docker/pass-through.js'
import type { Reporter } from '../reconcile/run.js'
import { mayKeepName } from '../site/identity/kept-name.js'
import { withSiteFiles } from '../site/listed-files.js'
import type { Checkout } from '../state/checkout.js'
import { isNestedRun } from '../state/nesting.js'
import type { GuardedCall } from './guarded-compose.js'

/** These start containers, or remove the ones that hold anonymous volumes. */
const CHANGES_DATA = ['up', 'create', 'run', 'start', 'restart', 'scale', 'watch', 'down', 'rm']
const CHANGES_OR_ENTERS = [
  'exec',
  'attach',
  'cp',
  'stop',
  'kill',
  'pause',
  'unpause',
  'wait',
  'commit',
  'export',
  'build',
]

/** Runs Compose as typed, but on this checkout's own project and never on another's. Resolves to its exit code. */
export async function passThrough(
  around: Checkout,
  args: string[],
  reporter: Reporter,
  runCompose = (target: Target, added: string[] = []): Promise<number> =>
    passToCompose(target, args.toSpliced(splitArguments(args).flags.length, 0, ...added)),
): Promise<number> {
  const checkout = await withSiteFiles(around)
  const typed = splitArguments(args)
  const { flags, rest } = typed
  // With -p the user has chosen. A definition's command runs after its parent's checks.
  const isChosen = flagValues(flags, '--project-name', '-p').length > 0 || isNestedRun(checkout.dir)
  if (isChosen || rest[0] === '--help' || flagValues(flags, '--file', '-f').includes('-')) return runCompose(checkout)
  const level = levelOf(typed)
  if (level === 'name' && !mayKeepName(checkout.dir)) return runCompose(checkout)
  if (level === 'owner' && flags.length === 0) {
    const known = await (await import('../site/identity/known-project.js')).knownProject(checkout)
    if (known) return runCompose(known)
  }
  const { guardedCompose } = await import('./guarded-compose.js')
  return guardedCompose(checkout, { typed, level, reporter, runCompose })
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
