import { HeadStart } from '../docker/head-start.js'
import { passToCompose } from '../docker/pass-through.js'
import { type Choice, chooseCheckout, isManaged } from '../state/checkout.js'
import { isNestedRun } from '../state/nesting.js'
import { OBSERVATION } from './early-calls.js'
import { Invocation } from './invocation.js'
import { announce, localCheckout } from './local-checkout.js'
import type { Route } from './route.js'

type ComposeRoute = Exclude<Route, { kind: 'oclif' }>

/** Runs a plain up or a pass-through. Whatever is slow to load is imported only after Docker has been started. */
export function runCompose(route: ComposeRoute): Promise<void> {
  const invocation = new Invocation(route.kind === 'plain-up' && route.json)
  return invocation.run(async () => {
    // Arguments that name their own project are not meant for the current context's.
    const namesProject = route.kind === 'pass-through' && /^(-f|-p|--file|--project-)/.test(route.args[0] ?? '')
    const choice = await chooseCheckout(route.context, { useCurrent: !namesProject })
    if (route.kind === 'pass-through') return passThrough(choice, route.args)

    const bareUp = ['up', '-d', '--remove-orphans', ...(route.noBuild ? ['--no-build'] : [])]
    if (choice.kind === 'remote' && !route.json) return passThrough(choice, bareUp)
    const local = localCheckout(choice, invocation.signal)
    const checkout = { ...local, headStart: new HeadStart(local, OBSERVATION) }
    if (isManaged(checkout) && !isNestedRun(checkout.dir)) {
      return (await import('./managed-up.js')).managedUp(invocation, checkout, route.noBuild)
    }
    return (await import('./bare-up.js')).bareUp(invocation, checkout, bareUp)
  })
}

async function passThrough(choice: Choice, args: string[]): Promise<undefined> {
  announce(choice)
  if (choice.kind === 'remote') {
    process.exitCode = await (await import('../workflows/remote.js')).composeOverSsh(choice.context, args)
    return
  }
  const checkout = choice.kind === 'local' ? choice.checkout : undefined
  const verb = args.find((arg, index) => arg !== '--profile' && args[index - 1] !== '--profile')
  if (checkout && verb === 'up' && isManaged(checkout)) await (await import('./up-hint.js')).hintAtReconcile(checkout)
  process.exitCode = await passToCompose(checkout ?? { dir: process.cwd(), env: process.env }, args)
}
