import { expect } from 'vitest'
import { daemonSocket } from '../../src/docker/client.js'
import { dockerShim } from '../support/docker-doubles.js'
import { test } from '../support/sandbox.js'

// Nothing here connects to a daemon.
test("a socket is used directly only where it is the Docker CLI's choice", { tags: 'versions' }, async ({
  sandbox,
}) => {
  const site = sandbox.site()
  const base = { DOCKER_CONFIG: site.path('settings'), DOCKER_HOST: undefined, DOCKER_CONTEXT: undefined }
  const docker = async (args, env) =>
    (await site.spawn('docker', args, { env: { ...base, ...env }, reject: true })).stdout
  const socket = (env) => daemonSocket({ dir: site.dir, env: { ...sandbox.env, ...base, ...env } })
  const expectAgreement = async (env) =>
    expect(`unix://${socket(env)}`).toBe(await docker(['context', 'inspect', '-f', '{{.Endpoints.docker.Host}}'], env))
  const host = (name) => `unix://${site.path(name)}`

  await expectAgreement({})
  for (const [name, to] of Object.entries({ one: host('one'), two: host('two'), far: 'tcp://127.0.0.1:1' })) {
    await docker(['context', 'create', name, '--docker', `host=${to}`])
  }
  await docker(['context', 'use', 'one'])
  for (const env of [{}, { DOCKER_CONTEXT: 'two' }, { DOCKER_CONTEXT: 'default' }, { DOCKER_HOST: host('three') }]) {
    await expectAgreement(env)
  }

  const leftToTheCli = [
    { DOCKER_CONTEXT: 'far' },
    { DOCKER_CONTEXT: 'unknown' },
    { DOCKER_CONTEXT: 'two', DOCKER_HOST: host('three') },
    { DOCKER_HOST: host('three'), DOCKER_TLS_VERIFY: '1' },
    { DOCKER_HOST: host('long'.repeat(30)) },
    dockerShim(sandbox, ''),
  ]
  expect(leftToTheCli.map(socket)).toEqual(leftToTheCli.map(() => undefined))
})
