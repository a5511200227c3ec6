import type { HealthReason } from '../site/health/health.js'

export function healthText(reason: HealthReason): string {
  switch (reason.kind) {
    case 'healthy':
    case 'running':
    case 'completed':
    case 'unhealthy':
    case 'stopped':
      return reason.kind
    case 'just-started':
      return 'just started'
    case 'not-healthy-yet':
      return 'not healthy yet'
    case 'not-completed':
      return 'has not completed yet'
    case 'hook-running':
      return 'pre_start hook running'
    case 'hook-failed':
      return `pre_start hook exited with code ${reason.code}`
    case 'hook-unfinished':
      return 'its post_start hook did not finish'
    case 'crashing':
      return `restarted ${reason.crashes} times after crashes`
    case 'no-probe-program':
      return `its healthcheck cannot find ${reason.program}`
    case 'restarted':
      return 'restarted after a crash'
    case 'no-container':
      return 'no container'
    case 'not-started':
      return 'not started'
    case 'too-few':
      return `${reason.found} of ${reason.wanted} containers`
    case 'exited':
      return `exited with code ${reason.code}${reason.outOfMemory ? ' (out of memory)' : ''}`
    case 'restarting':
      return `restarting after exit code ${reason.code}`
    case 'state':
      return reason.state
    case 'start-error':
      return `could not start: ${reason.error}`
    case 'port-taken': {
      const { name, project } = reason.holder ?? {}
      const holder = name ? `the container ${name}${project ? ` of the project ${project}` : ''}` : 'another program'
      return `port ${reason.port} is taken by ${holder}`
    }
  }
}
