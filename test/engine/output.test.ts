import { expect } from 'vitest'
import { daemonRelay } from '../support/docker-doubles.js'
import { test } from '../support/sandbox.js'
import { databaseSite, idle, SECRET } from '../support/stacks.js'

test('up ends briefly, and a teardown lists its data first and once', async ({ sandbox }) => {
  const { name } = sandbox
  const site = sandbox.site(
    databaseSite({ data_folders: ['uploads'] }, { app: idle({ volumes: ['/app/node_modules'] }) }),
  )
  const conditions = (output) => output.split('\n').filter((line) => line.startsWith('✓'))
  expect(conditions((await site.ok('compose up')).stdout)).toEqual([expect.stringMatching(/^✓ Initialized(, \w+){3}$/)])
  expect(conditions((await site.ok('compose reconcile --force')).stdout)).toHaveLength(4)

  site.write({ 'uploads/photo': 'x'.repeat(2500) })
  // The real daemon may be too busy to measure in time, so the relay answers for it.
  const Volumes = [{ Name: `${name}_data`, UsageData: { Size: 1_234_567 } }]
  let answers = true
  const { env } = await daemonRelay(sandbox, (request, client) => {
    if (!request.includes('/system/df')) return false
    const body = JSON.stringify({ Volumes })
    if (answers) client.write(`HTTP/1.1 200 OK\r\nContent-Length: ${body.length}\r\n\r\n${body}`)
    return true
  })
  const { stdout } = await site.ok('compose clean --dry-run', { env })
  expect(stdout.split('\n').map((line) => line.trim().replace(/ +/g, ' '))).toEqual([
    `Cleaning ${name} would remove:`,
    'volume app:/app/node_modules size unknown',
    `volume ${name}_data 1.23 MB`,
    'folder uploads 2.5 kB',
    `file ${SECRET.path}`,
    `containers ${name}-app-1, ${name}-db-1`,
    "networks the project's own",
  ])

  answers = false
  const { all } = await site.ok('compose clean --yes', { env, all: true })
  expect(all.match(/.*_data.*/g)).toEqual([expect.stringContaining('size unknown')])
})

test('a failure under --json has the steps that ran', async ({ sandbox }) => {
  const site = sandbox.site(databaseSite({ docker_compose_up: ['exit 3'] }))
  const steps = async (command) =>
    JSON.parse((await site.run(`${command} --json`)).stdout).steps.map(({ kind, failed }) => [kind, failed])
  expect(await steps('compose up')).toEqual([
    ['init', false],
    ['up', true],
  ])
  expect(await steps('compose clean')).toEqual([])
})
