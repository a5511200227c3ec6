import { SitectlError } from '../lib/errors.js'
import type { Checkout, Choice } from '../state/checkout.js'
import { paint, tell } from '../ui/output.js'

/** Says which checkout is used when it is not the one around the working directory. */
export function announce(choice: Choice): void {
  if (choice.kind === 'remote') {
    const { name, 'ssh-hostname': host, 'project-dir': dir } = choice.context
    tell([paint('dim', `Using the context ${name}: ${host}:${dir}`)])
  } else if (choice.kind === 'local' && choice.elsewhere) {
    const { context, dir } = choice.checkout
    tell([paint('dim', context ? `Using the context ${context.name}: ${dir}` : `Using the site in ${dir}`)])
  }
}

export function localCheckout(choice: Choice, signal?: AbortSignal): Checkout {
  if (choice.kind === 'remote') {
    throw new SitectlError(`The context "${choice.context.name}" is remote, and this works only on a local checkout.`, {
      code: 'RemoteContext',
      advice: [`Run sitectl on ${choice.context['ssh-hostname']} itself, or choose a local context with --context.`],
    })
  }
  if (choice.kind === 'none') {
    throw new SitectlError(`There is no Compose file or sitectl.yaml in ${process.cwd()} or any folder above it.`, {
      code: 'ComposeFileMissing',
      advice: ["Change to a site's folder, name one with --context, or make one with sitectl create."],
    })
  }
  announce(choice)
  return { ...choice.checkout, signal }
}
