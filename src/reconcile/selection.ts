import { activePart } from '../compose/model.js'
import { openProject } from '../compose/project.js'
import { unknownServiceError } from '../compose/unknown-service.js'
import { unique } from '../lib/lists.js'
import { abridge } from '../lib/text.js'
import { loadAllProfiles } from '../site/identity/identify.js'
import type { Run } from './run.js'
import type { ReconcileOptions } from './steps/step.js'

/** Narrows a run to the chosen services. As in Compose, --profile replaces the setting, and naming a service activates it. */
export async function withSelection(run: Run, { services = [], profiles = [] }: ReconcileOptions): Promise<Run> {
  const chosen = withProfiles(run, profiles)
  if (services.length + profiles.length === 0) return chosen
  const project = openProject(chosen.site.checkout)
  const whole = await loadAllProfiles(project)
  const known = unique(Object.values(whole?.services ?? {}).flatMap((service) => service.profiles ?? []))
  // As in Compose this is no error, since a script may name a profile that only some branches have.
  for (const name of whole ? profiles.filter((each) => each !== '*' && !known.includes(each)) : [])
    run.reporter.warn(`No service has the profile "${name}".${known.length > 0 ? ` There is: ${abridge(known)}` : ''}`)
  if (services.length === 0) return chosen
  if (!whole) return { ...chosen, services }
  const unknown = services.find((name) => !Object.hasOwn(whole.services, name))
  if (unknown !== undefined) throw unknownServiceError(unknown, Object.keys(whole.services))
  const active = activePart(whole, project.profiles).services
  const needed = services.flatMap((name) => (Object.hasOwn(active, name) ? [] : (whole.services[name]?.profiles ?? [])))
  return {
    ...withProfiles(chosen, needed.length > 0 ? [...project.profiles.filter(Boolean), ...needed] : []),
    services,
  }
}

function withProfiles(run: Run, profiles: string[]): Run {
  if (profiles.length === 0) return run
  const { checkout } = run.site
  const env = { ...checkout.env, COMPOSE_PROFILES: unique(profiles).join() }
  return { ...run, site: { ...run.site, checkout: { ...checkout, env } } }
}
