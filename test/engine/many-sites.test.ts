import { existsSync, renameSync } from 'node:fs'
import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { after, definition, freePort, idle, script } from '../support/stacks.js'
import { until } from '../support/terminal.js'

const managed = (services) => ({ 'sitectl.yaml': definition(), 'compose.yaml': { services } })

test('stop --all stops every known site in order, and no other', { tags: 'versions' }, async ({ sandbox }) => {
  const { name } = sandbox
  const home = sandbox.site({}, 'home')
  const offline = { network_mode: 'none' }
  const slow = () =>
    script('trap "sleep 0.5; exit" TERM; sleep 3600 & wait', { ...offline, ...after('db'), stop_grace_period: '30s' })
  const [here, gone] = ['here', 'gone'].map((label) =>
    sandbox.site(managed({ db: idle(offline), web: slow(), worker: slow() }), `${name}-${label}`),
  )
  const stranger = sandbox.site({ 'compose.yaml': { services: { app: idle(offline) } } }, `${name}-stranger`)
  await Promise.all([here.up(), gone.up(), stranger.compose('up -d')])
  gone.remove('.')

  expect((await home.json('stop --all')).stopped.map((site) => site.name)).toEqual([`${name}-gone`, `${name}-here`])
  expect(await sandbox.docker('ps', '--filter', `name=${name}`, '--format', '{{.Names}}')).toBe(
    `${name}-stranger-app-1`,
  )
  for (const label of ['here', 'gone']) {
    const containers = ['db', 'web', 'worker'].map((service) => `${name}-${label}-${service}-1`)
    const times = await sandbox.docker('inspect', '-f', '{{.State.FinishedAt}}', ...containers)
    const [db, ...dependants] = times.split('\n').map(Date.parse)
    expect(db).toBeGreaterThanOrEqual(Math.max(...dependants))
  }
  expect((await home.ok('stop --all')).stdout).toBe('No site is running.')
})

test("stop --all runs a service's pre_stop hook", async ({ sandbox }) => {
  const app = idle({ network_mode: 'none', volumes: ['.:/site'], pre_stop: [{ command: ['touch', '/site/said-bye'] }] })
  const site = sandbox.site(managed({ app }))
  await site.up()
  await site.ok('stop --all')
  expect([site.has('said-bye'), await site.compose('ps -q')]).toEqual([true, ''])
})

test('a name never reaches the site that has taken its folder', async ({ sandbox }) => {
  const home = sandbox.site({}, 'home')
  const [one, two] = ['one', 'two'].map((label) =>
    sandbox.site(
      managed({ app: idle({ network_mode: 'none', volumes: [`./${label}:/x`] }) }),
      `${sandbox.name}-${label}`,
    ),
  )
  await Promise.all([one.up(), two.up()])
  const away = home.path('away')
  for (const [from, to] of [
    [one.dir, away],
    [two.dir, one.dir],
    [away, two.dir],
  ])
    renameSync(from, to)
  expect((await home.failure(`status --context ${sandbox.name}-one`)).code).toBe('CheckoutNotFound')
  expect((await home.json('list')).sites.map(({ gone }) => gone)).toEqual([true, true])
  for (const site of [one, two]) expect((await site.ok('up')).stderr).not.toContain('Warning')
  expect((await home.json(`status --context ${sandbox.name}-one`)).project.dir).toBe(two.dir)
})

test('a site is reached by its listed name, and has one URL', async ({ sandbox }) => {
  const { name } = sandbox
  const [web, admin] = [await freePort(), await freePort()]
  const home = sandbox.site({ 'bin/xdg-open': '#!/bin/sh\necho "$1" > "$0.new" && mv "$0.new" "$0.url"\n' }, 'home')
  const site = sandbox.site(
    managed({
      adminer: idle({ ports: [`127.0.0.1:${admin}:80`] }),
      web: idle({ ports: [`127.0.0.1:${web}:8080`] }),
      tool: idle({ profiles: ['tools'] }),
    }),
  )
  await site.up()
  const url = `http://localhost:${web}`
  expect((await home.ok(`url --context ${name}`)).stdout).toBe(url)
  expect(await site.json('url adminer')).toEqual({ service: 'adminer', url: `http://localhost:${admin}` })
  expect((await site.failure('url wbe')).code).toBe('Usage')
  expect((await home.ok(`--context ${name} ps --services`)).stdout).toContain('web')
  expect((await home.failure('url --context nobody')).advice).toEqual([`Known sites: ${name}`])
  if (process.platform === 'linux') {
    await site.ok('open', { env: { PATH: `${home.path('bin')}:${sandbox.env.PATH}` } })
    await until(() => existsSync(home.path('bin/xdg-open.url')))
    expect(home.read('bin/xdg-open.url')).toBe(`${url}\n`)
  }

  // The container of a profile that is off makes the site neither degraded nor running.
  await site.compose('--profile tools create tool')
  expect((await home.ok('list')).stdout).toMatch(new RegExp(`running .* ${url}$`))
  await site.compose('--profile tools start tool')
  expect((await site.failure('url tool')).code).toBe('NoUrl')
  await site.compose('rm -sf web adminer')
  expect((await home.json('list')).sites).toMatchObject([{ state: 'down', url: null }])
  expect((await site.failure('url web')).code).toBe('NotRunning')
})
