import { loadModel, modelError } from '../compose/load.js'
import { checkCompose } from '../compose/version.js'
import { composeCommand } from '../docker/cli.js'
import { listContainers } from '../docker/containers.js'
import { withEngine } from '../docker/engine.js'
import { runCommands } from '../reconcile/steps/run-commands.js'
import { urlsOf } from '../site/urls.js'
import type { Checkout } from '../state/checkout.js'
import { urlLines } from '../ui/outcome.js'
import type { Invocation } from './invocation.js'

/** A plain up where there is nothing to reconcile: in an unmanaged checkout, or from a definition's own command. */
export async function bareUp(invocation: Invocation, checkout: Checkout, args: string[]): Promise<object> {
  return withEngine(checkout, async (engine) => {
    const result = await loadModel(checkout)
    if (!result.model) throw await checkCompose(checkout).then(() => modelError(result.complaint))
    await engine.request('GET', '/_ping')
    await runCommands(checkout, [composeCommand(args)], invocation.progress)
    const urls = urlsOf(await listContainers(engine, result.model.name), checkout.env)
    invocation.show(urlLines(urls))
    return {
      project: { name: result.model.name, dir: checkout.dir },
      cache: 'bypassed',
      conditions: [],
      steps: [],
      urls,
    }
  })
}
