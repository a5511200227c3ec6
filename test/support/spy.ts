import { quote } from 'shlex'
import { dockerShim } from './docker-doubles.js'

/** An environment in which `docker` notes its arguments, and the calls that it has had. */
export function spyOnDocker(sandbox) {
  const home = sandbox.site({ calls: '' }, 'home')
  return {
    env: dockerShim(sandbox, `echo "$*" >> ${quote(home.path('calls'))}`),
    calls: () => home.read('calls').split('\n').filter(Boolean),
  }
}
