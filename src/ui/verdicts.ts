import type { HealthReport } from '../inspect/healthcheck.js'
import type { Verdict } from '../inspect/verdicts.js'
import { SitectlError } from '../lib/errors.js'
import { abridge } from '../lib/text.js'
import { causeText } from './causes.js'
import { diagnosisText } from './diagnosis.js'
import { healthText } from './health.js'
import { type Colour, type Line, paint, type Span } from './output.js'
import { tableLines } from './table.js'

const COLOURS: Record<Verdict['status'], Colour> = {
  ready: 'green',
  completed: 'green',
  starting: 'yellow',
  blocked: 'yellow',
  absent: 'red',
  failed: 'red',
  unchecked: 'dim',
}

const UNJUDGED = {
  provider: 'run by a provider',
  'scaled-to-zero': 'scaled to 0',
  inactive: 'not an active service',
  'no-model': 'the model cannot load yet',
}

const START = 'Start the site: sitectl up'

export function verdictLines(verdicts: Verdict[]): Line[] {
  const rows = verdicts.map((each) => [each.name, paint(COLOURS[each.status], each.status), verdictText(each)])
  return rows.length > 0 ? tableLines(['SERVICE', 'STATUS', 'DETAIL'], rows) : []
}

export function verdictCell(verdict: Verdict): Span {
  return verdict.reason.kind === 'running'
    ? paint('dim', 'no healthcheck')
    : paint(COLOURS[verdict.status], verdictText(verdict))
}

export function verdictDocument({ reason, ...rest }: Verdict): object {
  return { ...rest, summary: summaryOf(reason) }
}

/** What `healthcheck --json` prints. */
export function healthDocument({ project, healthy, services }: HealthReport): object {
  return { project, healthy, services: services.map(verdictDocument) }
}

export function unhealthyError(report: HealthReport): SitectlError {
  const { diagnosis, timedOutAfter, initCauses } = report
  const result = healthDocument(report)
  if (!diagnosis) {
    const details = initCauses.map((cause) => causeText(cause))
    return new SitectlError('The site is not set up yet: its model cannot load.', {
      code: 'ServicesNotReady',
      details,
      advice: [START],
      result,
    })
  }
  const { headline, details, advice } = diagnosisText(diagnosis)
  const worst = diagnosis.roots[0]?.status
  const ways = [
    ...advice,
    ...(worst === 'absent' ? [START] : []),
    ...(worst === 'starting' && !timedOutAfter ? ['Wait for it: sitectl healthcheck --wait'] : []),
    ...(timedOutAfter ? [`Give it longer: sitectl healthcheck --wait-timeout ${timedOutAfter * 2}`] : []),
  ]
  const message = `The site ${timedOutAfter ? `was not ready within ${timedOutAfter} s` : 'is not healthy'}. ${headline}`
  return new SitectlError(message, {
    code: timedOutAfter ? 'WaitTimeout' : 'ServicesNotReady',
    details,
    advice: ways,
    result,
  })
}

function verdictText({ reason, blockedBy }: Verdict): string {
  return blockedBy.length > 0 ? `blocked by ${abridge(blockedBy, 3)}` : summaryOf(reason)
}

function summaryOf(reason: Verdict['reason']): string {
  return reason.kind === 'unjudged' ? UNJUDGED[reason.why] : healthText(reason)
}
