import type { ReconcileOptions } from '../reconcile/steps/step.js'
import { type Choice, checkoutAt, chooseCheckout } from '../state/checkout.js'
import { passThrough } from '../workflows/pass-through.js'
import { Invocation } from './invocation.js'
import { announce, localCheckout } from './local-checkout.js'
import type { Route } from './route.js'

type ComposeRoute = Exclude<Route, { kind: 'oclif' }>

/** Runs a command that does without oclif. */
export function runCompose(route: ComposeRoute): Promise<void> {
  const invocation = new Invocation(route.kind !== 'pass-through' && route.json)
  invocation.runsSteps = route.kind === 'plain-up'
  return invocation.run(async () => {
    if (route.kind === 'status') {
      const checkout = localCheckout(await chooseCheckout(route.context), invocation.signal)
      return (await import('./status.js')).showStatus(invocation, checkout)
    }
    // Arguments that name their own project are not meant for the current context's.
    const namesProject = route.kind === 'pass-through' && /^(-f|-p|--file|--project-)/.test(route.args[0] ?? '')
    // A definition's command that calls sitectl gets it too.
    if (route.noSnapshot) process.env.SITECTL_SNAPSHOTS = 'off'
    const choice = await chooseCheckout(route.context, { useCurrent: !namesProject })
    if (route.kind === 'pass-through') return runPassThrough(invocation, choice, route.args)

    if (choice.kind === 'remote' && !route.json && !route.options.dryRun)
      return runPassThrough(invocation, choice, upArguments(route.options))
    const checkout = localCheckout(choice, invocation.signal)
    return (await import('./plain-up.js')).runPlainUp(invocation, checkout, route.options)
  })
}

async function runPassThrough({ progress }: Invocation, choice: Choice, args: string[]): Promise<undefined> {
  announce(choice)
  process.exitCode =
    choice.kind === 'remote'
      ? await (await import('../workflows/remote.js')).composeOverSsh(choice.context, args)
      : await passThrough(choice.kind === 'local' ? choice.checkout : checkoutAt(process.cwd()), args, progress)
}

function upArguments({ noBuild, removeOrphans, build, profiles = [], services = [] }: ReconcileOptions): string[] {
  const flags = Object.entries({ '--remove-orphans': removeOrphans, '--no-build': noBuild, '--build': build })
  const given = flags.flatMap(([flag, isOn]) => (isOn ? [flag] : []))
  return [...profiles.flatMap((name) => ['--profile', name]), 'up', '-d', ...given, ...services]
}
