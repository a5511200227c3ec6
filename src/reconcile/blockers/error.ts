import { SitectlError } from '../../lib/errors.js'
import { unique, uniqueBy } from '../../lib/lists.js'
import { commandText } from '../../lib/text.js'
import { type PortClash, rangeText } from '../../site/clashes/ports.js'
import type { Blocker } from './blocker.js'

interface Explanation {
  problem: string
  advice: string
}

export function blockersError(blockers: Blocker[]): SitectlError {
  const explained = uniqueBy(blockers.map(explain), ({ problem }) => problem)
  const problems = explained.map(({ problem }) => problem)
  const isOnly = problems.length === 1
  const [service] = blockers.flatMap((each) =>
    each.kind === 'port' ? each.wanted.service : 'service' in each ? each.service : [],
  )
  return new SitectlError(`The site cannot start${isOnly ? `. ${problems[0]}` : `, for ${problems.length} reasons.`}`, {
    code: 'PreflightFailed',
    details: isOnly ? [] : problems,
    advice: unique(explained.map(({ advice }) => advice)),
    result: { service },
  })
}

function explain(blocker: Blocker): Explanation {
  switch (blocker.kind) {
    case 'external-volume':
    case 'external-network': {
      const noun = blocker.kind === 'external-volume' ? 'volume' : 'network'
      return {
        problem: `The external ${noun} ${blocker.name} does not exist.`,
        advice: docker(noun, 'create', blocker.name),
      }
    }
    case 'stale-override':
      return {
        problem: `${blocker.service}: it has an image override, but is gone from the Compose files or no longer built`,
        advice: `Remove the override: ${commandText(['sitectl', 'image', 'clear', blocker.service])}`,
      }
    case 'image':
      return {
        problem: `${blocker.service}: the image ${blocker.image} is missing, and its pull_policy is never`,
        advice: `Load or build the image, or pull it: ${docker('pull', blocker.image)}`,
      }
    case 'build-secret':
    case 'mount-source':
      return {
        problem: `${blocker.service}: ${blocker.path} is missing, and ${blocker.kind === 'build-secret' ? 'its build needs it as a secret' : 'must exist to be mounted'}`,
        advice: `Put ${blocker.path} there, or declare it under init_artifacts.`,
      }
    case 'port':
      return explainPort(blocker)
    case 'container-name':
      return {
        problem: `${blocker.service}: the name ${blocker.name} is taken by another container${ofProject(blocker.project)}`,
        advice: `Give ${blocker.service} another container_name, or free this one: ${docker('rename', blocker.name, `${blocker.name}-old`)}`,
      }
    case 'subnet': {
      const { network, subnet, other } = blocker
      return {
        problem: `The subnet ${subnet} of ${network} overlaps ${other.subnet} of the network ${other.name}${ofProject(other.project)}.`,
        advice: `Give ${network} another subnet, or remove the other network once nothing uses it: ${docker('network', 'rm', other.name)}`,
      }
    }
    case 'edited-subnet': {
      const { network, subnet } = blocker
      return {
        problem: `The network ${network.name} has the subnet ${network.subnets.join(', ')}, and Compose would not change it to ${subnet}.`,
        advice: `Remove the network, which loses no data: sitectl stop && ${docker('network', 'rm', network.name)}`,
      }
    }
  }
}

function explainPort({ wanted, holder }: PortClash): Explanation {
  const { service, first, last, protocol } = wanted
  const ports = `${rangeText(wanted)}${protocol === 'tcp' ? '' : `/${protocol}`}`
  const taken = `${service}: ${first === last ? `port ${ports} is taken by` : `the ports ${ports} are all taken, the first by`}`
  const move = `Publish ${service} on another port`
  switch (holder.kind) {
    case 'container':
      return {
        problem: `${taken} the container ${holder.name}${ofProject(holder.project)}`,
        advice: `${move}, or free this one: ${docker('stop', holder.name)}`,
      }
    case 'site':
    case 'process':
      return {
        problem: `${taken} another program`,
        advice: `${move}, or stop the program that this shows: sudo lsof -nP -i ${protocol}:${first}`,
      }
    case 'service':
      return {
        problem: `${taken} ${holder.service === service ? 'another of its own containers' : `the service ${holder.service}`}`,
        advice: `${move}, or on a range of ports.`,
      }
  }
}

function ofProject(project: string | undefined): string {
  return project ? ` of the project ${project}` : ''
}

function docker(...words: string[]): string {
  return commandText(['docker', ...words])
}
