import { hasErrorCode, messageOf, SitectlError } from '../lib/errors.js'
import { linesOf } from '../lib/text.js'

export function dockerMissingError(cause: unknown): SitectlError {
  const absent = hasErrorCode(cause, 'ENOENT')
  return new SitectlError(absent ? 'Docker is not installed: there is no docker on PATH.' : 'Docker cannot be run.', {
    code: 'DockerMissing',
    details: absent ? [] : [messageOf(cause)],
    advice: ['Install Docker Engine or Docker Desktop: https://docs.docker.com/get-docker/'],
  })
}

export function daemonHungError(seconds: number): SitectlError {
  return new SitectlError(`The Docker daemon gave no answer within ${seconds} s.`, {
    code: 'DaemonUnreachable',
    advice: ['Restart Docker Desktop, or the service: sudo systemctl restart docker'],
  })
}

/** Explains a failed connection from what the Docker CLI or the system said about it. */
export function daemonError(said: string): SitectlError {
  const details = linesOf(said)
  if (/permission denied/i.test(said)) {
    return new SitectlError('The Docker daemon refuses this user: permission denied.', {
      code: 'DaemonPermissionDenied',
      details,
      advice: ['Join the docker group, then log in again: sudo usermod -aG docker "$USER"'],
    })
  }
  return new SitectlError('Cannot reach the Docker daemon.', {
    code: 'DaemonUnreachable',
    details,
    advice: [
      'Start Docker: open Docker Desktop, or run sudo systemctl start docker',
      'If it is running, check which daemon is chosen: DOCKER_HOST and docker context ls',
    ],
  })
}
