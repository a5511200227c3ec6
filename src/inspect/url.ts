import { openProject } from '../compose/project.js'
import { isAlive } from '../docker/containers.js'
import { SitectlError, usageError } from '../lib/errors.js'
import { unique } from '../lib/lists.js'
import { abridge } from '../lib/text.js'
import type { Run } from '../reconcile/run.js'
import { readSiteFacts } from '../site/facts.js'
import { bestModel, modelOf } from '../site/identity/identify.js'
import { mainUrl, type ServiceUrl, urlsOf } from '../site/urls.js'

/** The URL of the running site, or of one of its services. */
export async function findUrl({ site, engine }: Run, service: string | undefined): Promise<ServiceUrl> {
  const { identity, live } = await readSiteFacts(openProject(site.checkout), engine, {
    provisional: false,
    preview: true,
  })
  const { env } = identity.project
  // Another checkout may be running under the same project name.
  const own = live.containers.filter(
    ({ role, workingDir = '' }) => role === 'replica' && live.origins[workingDir] !== 'foreign',
  )
  const wanted = Object.keys(bestModel(identity.loaded)?.services ?? {})
  const services = unique([...wanted, ...own.map((each) => each.service)]).sort()
  if (services.length === 0) modelOf(identity)
  if (service !== undefined && !services.includes(service))
    throw usageError(`The site has no service "${service}", or its profile is off.`, `It has: ${abridge(services, 20)}`)
  const running = own.filter((each) => isAlive(each) && (service === undefined || each.service === service))
  // A container of a profile that is off is not the site.
  const found =
    mainUrl(
      running.filter((each) => wanted.includes(each.service)),
      env,
    ) ?? mainUrl(running, env)
  if (found) return found

  const subject = service ?? 'The site'
  if (running.length === 0)
    throw new SitectlError(`${subject} is not running, so it has no URL.`, {
      code: 'NotRunning',
      advice: ['Start it: sitectl up'],
    })
  const others = unique(urlsOf(own, env).map((each) => each.service))
  throw new SitectlError(`${subject} publishes no port that a browser can open.`, {
    code: 'NoUrl',
    advice: [
      ...(others.length > 0 ? [`These services do: ${abridge(others, 20)}`] : []),
      'See all ports: sitectl ports',
    ],
  })
}
