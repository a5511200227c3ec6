import { cycleText, edgesOf, startOrder } from '../../compose/dependencies.js'
import type { Model, Service } from '../../compose/model.js'
import { unique } from '../../lib/lists.js'
import { abridge } from '../../lib/text.js'
import { readDockerfile } from '../../site/images/build-recipe.js'
import type { RuleResult, Subject } from '../finding.js'

export function dependencyCycle({ whole }: Subject): RuleResult[] {
  return startOrder(whole).cycles.map((cycle) => ({
    severity: 'error',
    rule: 'dependency-cycle',
    at: ['services', cycle[0] ?? '', 'depends_on'],
    message: `These services wait for each other: ${cycleText(cycle)}`,
    fix: 'Remove one of these dependencies. network_mode, ipc, pid, volumes_from and links also make one.',
  }))
}

export function inactiveDependency({ model, whole }: Subject): RuleResult[] {
  return edgesOf(model).flatMap(({ from, to, required }): RuleResult[] => {
    const profiles = Object.hasOwn(model.services, to) ? undefined : whole.services[to]?.profiles
    if (!required || !profiles) return []
    return [
      {
        severity: 'error',
        rule: 'inactive-dependency',
        at: ['services', from, 'depends_on', to],
        message: `${from} depends on ${to}, which is only in the inactive profile ${profiles.join(', ')}.`,
        fix: `Put ${from} in that profile too, give the dependency required: false, or add COMPOSE_PROFILES=${profiles[0]} to .env`,
      },
    ]
  })
}

export function missingHealthcheck({ model, images }: Subject): RuleResult[] {
  const lacking = new Set(
    awaitedAsHealthy(model).filter((name) => {
      const declared = declaredHealthcheck(model.services[name] ?? {})
      return (declared ?? images.get(name)?.hasHealthcheck) === false
    }),
  )
  return edgesOf(model)
    .filter(({ to, condition }) => condition === 'service_healthy' && lacking.has(to))
    .map(({ from, to, required }) => ({
      // Compose goes on without an optional dependency.
      severity: required ? 'error' : 'warning',
      rule: 'missing-healthcheck',
      at: ['services', from, 'depends_on', to],
      message: `${from} waits for ${to} to be healthy, but ${to} has no healthcheck.`,
      fix: `Give ${to} a healthcheck, or wait for it with condition: service_started`,
    }))
}

/** The services of which only the image can tell whether they have the healthcheck that another waits for. */
export function healthcheckLeftToImage(model: Model): string[] {
  return awaitedAsHealthy(model).filter((name) => declaredHealthcheck(model.services[name] ?? {}) === undefined)
}

export function uncheckedHealthNote(services: string[], reason: string): string[] {
  return services.length > 0
    ? [`Not checked: whether the image of ${abridge(services)} has a healthcheck (${reason}).`]
    : []
}

function awaitedAsHealthy(model: Model): string[] {
  const awaited = edgesOf(model).filter(({ condition }) => condition === 'service_healthy')
  return unique(awaited.map(({ to }) => to)).filter((name) => model.services[name] && !model.services[name].provider)
}

function declaredHealthcheck({ healthcheck, build }: Service): boolean | undefined {
  if (healthcheck?.disable === true || healthcheck?.test?.[0] === 'NONE') return false
  // The local image may be older than its Dockerfile.
  return healthcheck?.test?.length || (build && /^\s*HEALTHCHECK\s+(?!NONE)\S/im.test(readDockerfile(build) ?? ''))
    ? true
    : undefined
}
