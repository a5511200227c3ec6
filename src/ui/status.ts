import type { Markers } from '../inspect/markers.js'
import type { ServiceReport, Status } from '../inspect/status.js'
import type { Verdict } from '../inspect/verdicts.js'
import { abridge, commandText } from '../lib/text.js'
import { adviceLine } from './advice.js'
import { conditionLines } from './outcome.js'
import { BAD, type Colour, type Line, paint, type Span } from './output.js'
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

export function statusLines({ project, conditions, services, others, diagnosis, notes }: Status): Line[] {
  const rows = [...services.map((each) => rowOf(each, pendingOf(each))), ...others.map((each) => rowOf(each, ''))]
  const unmet = conditions.some(({ status }) => status === 'False')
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

export function verdictLines(verdicts: Verdict[]): Line[] {
  const rows = verdicts.map((each) => [each.name, paint(COLOURS[each.status], each.status), verdictText(each)])
  return rows.length > 0 ? tableLines(['SERVICE', 'STATUS', 'DETAIL'], rows) : []
}

function verdictText({ summary, blockedBy }: Verdict): string {
  return blockedBy.length > 0 ? `blocked by ${abridge(blockedBy, 3)}` : summary
}

function rowOf(service: ServiceReport, pending: Span): Span[] {
  const { name, state, running, replicas, status, summary, urls } = service
  const count = replicas > 1 || running > 1 ? ` ${running}/${replicas}` : ''
  const health = summary === 'running' ? paint('dim', 'no healthcheck') : paint(COLOURS[status], verdictText(service))
  return [name, state + count, health, pending, paint('cyan', urls.join(' '))]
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
