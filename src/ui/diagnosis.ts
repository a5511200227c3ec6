import { SitectlError } from '../lib/errors.js'
import { unique } from '../lib/lists.js'
import { abridge, commandText } from '../lib/text.js'
import type { StartFailure } from '../reconcile/start-failure.js'
import type { Diagnosis, Evidence } from '../site/health/diagnose.js'
import type { ServiceHealth } from '../site/health/health.js'
import { healthText } from './health.js'
import { knownCauseAdvice, knownCauseText } from './known-causes.js'

export interface DiagnosisText {
  /** "db: exited with code 3" for the first root; absent when all is well. */
  headline: string | undefined
  details: string[]
  advice: string[]
}

export function diagnosisText({ evidence, unexplained, blocked }: Diagnosis): DiagnosisText {
  const [first] = evidence
  return {
    headline: first && headlineOf(first.root),
    details: [
      ...evidence.flatMap((each) => [
        ...(each === first ? [] : [headlineOf(each.root)]),
        ...evidenceLines(each),
        ...each.causes.map(knownCauseText),
      ]),
      ...(unexplained.length > 0 ? [`Not ready either: ${abridge(unexplained)}`] : []),
      ...(blocked.length > 0 ? [`Blocked by this: ${abridge(blocked)}`] : []),
    ],
    advice: unique(evidence.flatMap(({ root, causes }) => [...causes.flatMap(knownCauseAdvice), ...adviceFor(root)])),
  }
}

export function startFailureError({
  diagnosis,
  circumstances: { timedOutAfter, commandError },
}: StartFailure): SitectlError {
  const { headline, details, advice: adviceForRoots } = diagnosisText(diagnosis)
  const advice = [...oneShotAdvice(diagnosis), ...adviceForRoots]
  const result = { service: diagnosis.roots[0]?.service }
  if (timedOutAfter) {
    const cause = headline ?? 'The up command has not returned; it must detach (-d).'
    return new SitectlError(`The site was not ready within ${timedOutAfter} s. ${cause}`, {
      code: 'WaitTimeout',
      details,
      advice: [...advice, `Give it longer: sitectl up --wait-timeout ${timedOutAfter * 2}`],
      result,
    })
  }
  return new SitectlError(`The site did not start. ${headline}`, {
    code: 'ServicesNotReady',
    exitCode: commandError?.exitCode,
    details: [...details, ...(commandError ? [commandError.message] : [])],
    advice,
    result,
  })
}

function headlineOf({ service, reason }: ServiceHealth): string {
  return `${service}: ${healthText(reason)}`
}

function evidenceLines({ root: { container }, probe, logs }: Evidence): string[] {
  if (!logs) return []
  const section = (title: string, lines: string[]): string[] => [title, ...lines.map((line) => `  ${line}`)]
  return [
    ...(probe ? section(`Last health probe (exit code ${probe.exitCode}):`, probe.lines) : []),
    ...(logs.length > 0
      ? section(`Last log lines of ${container?.name}:`, logs)
      : [`${container?.name} has logged nothing.`]),
  ]
}

function adviceFor({ service, status, reason, container }: ServiceHealth): string[] {
  if (!container || status === 'absent' || reason.kind === 'start-error') return []
  if (reason.kind === 'port-taken') return [`Stop what holds the port, or publish ${service} on another one.`]
  if (container.role !== 'replica')
    return [`See the hook's whole log: ${commandText(['docker', 'logs', container.name])}`]
  return [`See its whole log: ${commandText(['sitectl', 'logs', service])}`]
}

/** Only for a start: at any other time, a service that has exited with 0 was most likely stopped. */
function oneShotAdvice({ services, oneShots: { listed, file, plugin, isLocked } }: Diagnosis): string[] {
  const exited = services.flatMap(({ service, reason }) =>
    reason.kind === 'exited' && reason.code === 0 ? [service] : [],
  )
  if (exited.length === 0) return []
  const line = `one_shots: [${unique([...listed, ...exited])
    .map(yamlName)
    .join(', ')}]`
  const place = plugin ? `the definition of the plugin ${plugin}` : `the definition in ${file}`
  const change = listed.length > 0 ? `change this line of ${place}` : `add this line to ${place}`
  return [
    `If ${abridge(exited)} ${exited.length > 1 ? 'are' : 'is'} meant to exit, ${change}: ${line}`,
    ...(isLocked ? ['Then take it over: sitectl upgrade'] : []),
  ]
}

/** Without quotes, YAML would read some names as numbers or truth values. */
function yamlName(service: string): string {
  return /^(?!(true|false|null)$)[a-z_]/i.test(service) ? service : JSON.stringify(service)
}
