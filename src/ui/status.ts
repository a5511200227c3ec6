import type { Markers } from '../inspect/markers.js'
import type { ServiceReport, Status } from '../inspect/status.js'
import { unique } from '../lib/lists.js'
import { abridge, commandText } from '../lib/text.js'
import type { Step } from '../reconcile/steps/step.js'
import { adviceLine } from './advice.js'
import { causeText } from './causes.js'
import { diagnosisText } from './diagnosis.js'
import { conditionDocument, conditionLines } from './outcome.js'
import { BAD, type Line, paint, type Span } from './output.js'
import { stepDocuments } from './steps.js'
import { tableLines } from './table.js'
import { verdictCell, verdictDocument } from './verdicts.js'

const MARKERS: { key: keyof Markers; word: string }[] = [
  { key: 'recreatePending', word: 'recreate' },
  { key: 'updateReady', word: 'update' },
  { key: 'restartPending', word: 'restart' },
  { key: 'rerunPending', word: 'rerun' },
]

const MOST_CAUSES = 6

export function statusLines({ project, conditions, services, others, notes, ...status }: Status): Line[] {
  const diagnosis = status.diagnosis && diagnosisText(status.diagnosis)
  const rows = [...services.map((each) => rowOf(each, pendingOf(each))), ...others.map((each) => rowOf(each, ''))]
  const sections: Line[][] = [
    [[paint('bold', project.name ?? 'This site'), paint('dim', `  ${project.dir}`)], ...conditionLines(conditions)],
    rows.length > 0 ? tableLines(['SERVICE', 'STATE', 'HEALTH', 'PENDING', 'URLS'], rows) : [],
    pendingLines(status.pending, services),
    notes.map((note) => paint('yellow', note)),
    diagnosis
      ? [
          [BAD, ` ${diagnosis.headline}`],
          ...diagnosis.details.map((line) => `  ${line}`),
          ...diagnosis.advice.map(adviceLine),
        ]
      : [],
    (status.refusal?.advice ?? (diagnosis ? [] : nextStep({ ...status, conditions, services }))).map(adviceLine),
  ]
  return sections.flatMap((lines, index) => (index > 0 && lines.length > 0 ? ['', ...lines] : lines))
}

/** What `status --json` prints. */
export function statusDocument({ conditions, services, others, diagnosis, pending, project, notes }: Status): object {
  return {
    project,
    notes,
    conditions: conditions.map(conditionDocument),
    services: services.map(verdictDocument),
    others: others.map(verdictDocument),
    diagnosis: diagnosis ? diagnosisText(diagnosis) : null,
    pending: stepDocuments(pending),
  }
}

function rowOf(service: ServiceReport, pending: Span): Span[] {
  const { name, state, running, replicas, urls } = service
  const count = replicas > 1 || running > 1 ? ` ${running}/${replicas}` : ''
  return [name, state + count, verdictCell(service), pending, paint('cyan', urls.join(' '))]
}

function pendingOf(service: ServiceReport): Span {
  const words = MARKERS.flatMap(({ key, word }) => (service[key] === false ? [] : service[key] ? [word] : [`${word}?`]))
  return paint(MARKERS.some(({ key }) => service[key]) ? 'yellow' : 'dim', words.join(', ') || '-')
}

/** The table has shown what the health rule says. */
function pendingLines(pending: Step[], services: ServiceReport[]): Line[] {
  const causes = pending.flatMap((step) => step.causes.filter(({ kind }) => kind !== 'health' && kind !== 'follows'))
  const texts = unique(causes.map((cause) => causeText(cause)))
  const unknown = MARKERS.flatMap(({ key, word }) => {
    const names = services.flatMap((each) => (each[key] === null ? [each.name] : []))
    return names.length > 0 ? [paint('dim', `${word}? (${abridge(names)}): no information.`)] : []
  })
  return [
    ...(texts.length > 0 ? [paint('yellow', 'Pending changes:')] : []),
    ...texts.slice(0, MOST_CAUSES).map((text) => `  ${text}`),
    ...(texts.length > MOST_CAUSES ? [`  and ${texts.length - MOST_CAUSES} more`] : []),
    ...unknown,
  ]
}

function nextStep({ conditions, services, pending }: Pick<Status, 'conditions' | 'services' | 'pending'>): string[] {
  if (services.some(({ reason }) => reason.kind === 'stopped')) return ['The site is stopped. Start it: sitectl up']
  if (services.some(({ status }) => status === 'starting')) return ['Wait for it: sitectl healthcheck --wait']
  if (conditions.some(({ causes }) => causes.length > 0)) return ['Bring the site up: sitectl up']
  if (pending.length > 0 || services.some((each) => each.recreatePending || each.updateReady))
    return ['Apply them: sitectl up']
  // An unmanaged checkout's up restarts nothing.
  const held = services.filter((each) => each.restartPending || each.rerunPending).map(({ name }) => name)
  return held.length > 0 ? [`Apply them: ${commandText(['sitectl', 'restart', ...held])}`] : []
}
