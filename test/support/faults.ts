import { expect } from 'vitest'
import { daemonRelay } from './docker-doubles.js'
import { until } from './terminal.js'

const ERRORS = { SIGINT: 'Interrupted', 'no daemon': 'DaemonUnreachable' }
export const STOP = /^POST \S+\/stop/
export const READ = /^GET \S+\/archive/
export const WRITE = /^PUT \S+\/archive/

/** Runs a command, holds back the last of these requests to the daemon, and then lets the fault happen. */
export async function failAt(site, command, requests, fault) {
  const awaited = [...requests]
  let held: unknown
  const relay = await daemonRelay(site.sandbox, (request, client) => {
    if (awaited[0]?.test(request) && awaited.shift() && awaited.length === 0) held = client
    return client === held
  })
  const run = site.run(`${command} --json`, { env: relay.env })
  await until(() => held || run.exitCode !== null)
  if (fault === 'no daemon') relay.close()
  else run.kill(fault)
  const said = await ended(run, fault)
  relay.close()
  return said
}

export async function ended(run, fault) {
  const { stdout, stderr, signal } = await run
  if (fault === 'SIGKILL') expect(signal, stderr).toBe(fault)
  else expect(JSON.parse(stdout).error?.code, stderr).toBe(ERRORS[fault])
  return stderr
}
