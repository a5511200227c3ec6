import { spawn } from 'node:child_process'
import { copyFileSync, mkdirSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { execa } from 'execa'

const NOBODY = 65534

/** A `docker` on PATH that first runs `script`, and then is the real one. Returns the environment that selects it. */
export function dockerShim(sandbox, script) {
  const bin = sandbox.site(
    { docker: `#!/bin/sh\n${script}\nPATH='${process.env.PATH}' exec docker "$@"\n` },
    'home/bin',
  )
  return { PATH: `${bin.dir}:${process.env.PATH}` }
}

/**
 * A socket of the test's own in front of the real daemon, which can be cut off.
 * `intercept(request, client)` returns true to keep a request from the daemon.
 */
export async function daemonRelay(sandbox, intercept = () => false) {
  const path = join(sandbox.root, 'relay.sock')
  const clients = new Set()
  const server = createServer({ allowHalfOpen: true }, (client) => {
    const daemon = spawn('docker', ['system', 'dial-stdio'], { stdio: ['pipe', 'pipe', 'ignore'] })
    clients.add(client)
    daemon.stdin.on('error', () => {})
    daemon.stdout.pipe(client)
    client.on('data', (chunk) => intercept(chunk.toString(), client) || daemon.stdin.write(chunk))
    client.on('end', () => daemon.stdin.end())
    client.on('error', () => {}).on('close', () => daemon.kill('SIGKILL'))
  })
  await new Promise((resolve) => server.listen(path, resolve))
  const close = () => {
    server.close()
    for (const client of clients) client.destroy()
  }
  sandbox.onEnd(close)
  return { path, env: { DOCKER_HOST: `unix://${path}`, DOCKER_CONTEXT: undefined }, close }
}

/** Options that run a command as a user who is not root, owns the sandbox as it now is, and may use the daemon. */
export async function ordinaryUser(sandbox) {
  const relay = await daemonRelay(sandbox)
  if (process.getuid() !== 0) return { relay, options: { env: relay.env } }
  const plugins = JSON.parse(await sandbox.docker('info', '--format', '{{json .ClientInfo.Plugins}}'))
  const config = join(sandbox.root, 'docker-config')
  mkdirSync(join(config, 'cli-plugins'), { recursive: true })
  const { Path } = plugins.find(({ Name }) => Name === 'compose')
  // with-engine may have put a script in its place.
  copyFileSync(process.env.REAL_COMPOSE ?? Path, join(config, 'cli-plugins/docker-compose'))
  await execa('chown', ['-R', `${NOBODY}:${NOBODY}`, sandbox.root])
  return { relay, options: { uid: NOBODY, gid: NOBODY, env: { ...relay.env, DOCKER_CONFIG: config } } }
}
