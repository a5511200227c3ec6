import type { Markers } from '../inspect/markers.js'
import type { ServiceReport, Status } from '../inspect/status.js'
import { abridge, commandText } from '../lib/text.js'
import { adviceLine } from './advice.js'
import { diagnosisText } from './diagnosis.js'
import { conditionDocument, conditionLines } from './outcome.js'
import { BAD, type Line, paint, type Span } from './output.js'
import { stepDocuments } from './steps.js'
import { tableLines } from './table.js'
import { verdictCell, verdictDocument } from './verdicts.js'

interface MarkerText {
  key: keyof Markers
  word: string
  title: string
  meaning: string
  clear(services: string[]): string[]
}

const MARKERS: MarkerText[] = [
  {
    key: 'recreatePending',
    word: 'recreate',
    title: 'Recreate pending',
    meaning: 'up will recreate it with the current configuration; restart will not apply that',
    clear: () => ['up'],
  },
  {
    key: 'updateReady',
    word: 'update',
    title: 'Update ready',
    meaning: 'its image name now points to another image than the one it runs',
    clear: () => ['up'],
  },
  {
    key: 'restartPending',
    word: 'restart',
    title: 'Restart pending',
    meaning: 'a mounted secret or config changed after it started, which up does not notice',
    clear: (services) => ['restart', ...services],
  },
]

export function statusLines({ project, conditions, services, others, notes, ...status }: Status): Line[] {
  const diagnosis = status.diagnosis && diagnosisText(status.diagnosis)
  const rows = [...services.map((each) => rowOf(each, pendingOf(each))), ...others.map((each) => rowOf(each, ''))]
  const unmet = conditions.some(({ causes }) => causes.length > 0)
  const onItsWay = services.some(({ status }) => status === 'starting')
  const sections: Line[][] = [
    [[paint('bold', project.name ?? 'This site'), paint('dim', `  ${project.dir}`)], ...conditionLines(conditions)],
    rows.length > 0 ? tableLines(['SERVICE', 'STATE', 'HEALTH', 'PENDING', 'URLS'], rows) : [],
    MARKERS.flatMap((marker) => markerLines(marker, services)),
    notes.map((note) => paint('yellow', note)),
    diagnosis
      ? [
          [BAD, ` ${diagnosis.headline}`],
          ...diagnosis.details.map((line) => `  ${line}`),
          ...diagnosis.advice.map(adviceLine),
        ]
      : [],
    unmet && !diagnosis
      ? [adviceLine(onItsWay ? 'Wait for it: sitectl healthcheck --wait' : 'Bring the site up: sitectl compose up')]
      : [],
  ]
  return sections.flatMap((lines, index) => (index > 0 && lines.length > 0 ? ['', ...lines] : lines))
}

/** What `status --json` prints. */
export function statusDocument({ conditions, services, others, diagnosis, pending, ...rest }: Status): object {
  return {
    ...rest,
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

function markerLines({ key, word, title, meaning, clear }: MarkerText, services: ServiceReport[]): Line[] {
  const namesWith = (value: true | null): string[] =>
    services.flatMap((each) => (each[key] === value ? [each.name] : []))
  const [marked, unknown] = [namesWith(true), namesWith(null)]
  return [
    ...(marked.length > 0
      ? [
          [paint('yellow', title), ` (${abridge(marked)}): ${meaning}.`],
          adviceLine(commandText(['sitectl', 'compose', ...clear(marked)])),
        ]
      : []),
    ...(unknown.length > 0 ? [paint('dim', `${word}? (${abridge(unknown)}): no information.`)] : []),
  ]
}
