import { readStatus } from '../inspect/status.js'
import type { Checkout } from '../state/checkout.js'
import { statusDocument, statusLines } from '../ui/status.js'
import type { Invocation } from './invocation.js'
import { withRun } from './open-run.js'

export async function showStatus(invocation: Invocation, checkout: Checkout): Promise<object> {
  const status = await withRun(checkout, invocation.progress, readStatus)
  invocation.show(statusLines(status))
  return statusDocument(status)
}
