import type { Model } from '../compose/model.js'
import type { Container } from '../docker/containers.js'
import { wantedPorts } from './clashes/ports.js'
import { pluginDirEnv } from './plugin-dir.js'
import type { Site } from './site.js'
import { mainUrl } from './urls.js'

/** The variables that each of a definition's commands gets. Before a start, the model tells what the URL will be. */
export function definitionEnv(site: Site, containers: Container[], model?: Model): NodeJS.ProcessEnv {
  const planned = (model ? wantedPorts(model) : []).map(({ service, address, first, target, protocol }) => ({
    service,
    role: 'replica' as const,
    ports: [{ hostIp: address, hostPort: first, containerPort: target, protocol }],
  }))
  const { env } = site.checkout
  return { ...pluginDirEnv(site), SITECTL_URL: (mainUrl(planned, env) ?? mainUrl(containers, env))?.url ?? '' }
}
