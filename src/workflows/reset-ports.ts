import { openProject } from '../compose/project.js'
import type { Run } from '../reconcile/run.js'
import { identify } from '../site/identity/identify.js'
import { withCheckoutLock } from '../state/lock.js'
import { recordPortsReset } from '../state/record-changes.js'

/** Forgets where the site's ports have moved. The containers keep theirs until the next up. */
export function resetPorts({ site, reporter }: Run): Promise<void> {
  return withCheckoutLock(site.checkout, reporter.note, async () => {
    recordPortsReset(site.checkout.dir)
    await identify(openProject(site.checkout), { provisional: false })
  })
}
