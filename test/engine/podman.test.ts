import { randomUUID } from 'node:crypto'
import { createServer, request } from 'node:http'
import { join } from 'node:path'
import { expect } from 'vitest'
import { withEngine } from '../../src/docker/engine.js'
import { openTunnel } from '../../src/docker/tunnel.js'
import { test } from '../support/sandbox.js'
import { databaseSite, idle, SECRET } from '../support/stacks.js'
import { until } from '../support/terminal.js'

/** The real daemon, with its replies rewritten to what Podman 5.4 gives. */
async function podmanRelay(sandbox) {
  const asPodman = (path, body) => {
    if (path.endsWith('/info')) return body.replace(/"ID":"[^"]*"/, `"ID":"${randomUUID()}"`)
    if (!path.includes('/containers/')) return body
    return body
      .replace(/ \((healthy|unhealthy|health: starting)\)"/g, '"')
      .replace(/"(State|Status)":"(restarting|exited)"/g, '"$1":"stopped"')
  }
  const server = createServer((incoming, outgoing) => {
    const { url: path, method, headers } = incoming
    const { socket } = openTunnel({ dir: sandbox.root, env: process.env })
    const forwarded = request({ path, method, headers, createConnection: () => socket }, async (reply) => {
      const body = asPodman(path, Buffer.concat(await reply.toArray()).toString())
      socket.destroy()
      const { 'content-length': _length, 'transfer-encoding': _encoding, ...kept } = reply.headers
      outgoing.writeHead(reply.statusCode, { ...kept, 'Libpod-Api-Version': '5.4.2' }).end(body)
    })
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()))
  })
  const path = join(sandbox.root, 'podman.sock')
  await new Promise((resolve) => server.listen(path, resolve))
  sandbox.onEnd(() => server.close().closeAllConnections())
  return { DOCKER_HOST: `unix://${path}`, DOCKER_CONTEXT: undefined }
}

test("Podman's health, states and changing id are understood", async ({ sandbox }) => {
  const probe = { test: ['CMD', 'false'], interval: '200ms', retries: 1 }
  const site = sandbox.site({
    ...databaseSite({}, { sick: idle({ healthcheck: probe }), job: { image: 'busybox', command: ['false'] } }),
    [SECRET.path]: 'mine',
  })
  await site.compose('up -d')
  await until(async () => (await site.compose('ps sick')).includes('unhealthy'))
  const env = await podmanRelay(sandbox)

  const { services } = JSON.parse((await site.run('healthcheck --json', { env })).stdout)
  expect(Object.fromEntries(services.map(({ name, summary }) => [name, summary]))).toMatchObject({
    sick: 'unhealthy',
    job: 'exited with code 1',
  })

  const daemonId = () =>
    withEngine({ dir: site.dir, env: { ...sandbox.env, ...env } }, async (engine) => (await engine.info()).id)
  expect(await daemonId()).toBe(await daemonId())
})
