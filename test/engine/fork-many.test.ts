import { expect } from 'vitest'
import { test } from '../support/sandbox.js'
import { built, definition, freePort, lockingDatabase, PGDATA, SECRET } from '../support/stacks.js'

// FORKS=10 makes the full run. Each copy has one network, and a stock daemon has subnets for about thirty.
const FORKS = Number(process.env.FORKS ?? 3)

/** Every name and port in it is fixed. */
function fixedSite(name, port, subnet) {
  const networks = { inner: {} }
  const web = built({
    build: '.',
    image: `${name}-web:dev`,
    container_name: `${name}-web`,
    command: ['httpd', '-f', '-p', '80', '-h', '/www'],
    ports: [`127.0.0.1:${port}:80`],
    volumes: ['pages:/www', '/www/anonymous', './uploads:/www/uploads'],
    networks,
  })
  return {
    '.gitignore': 'uploads/\n',
    '.dockerignore': 'secrets\nuploads\n',
    Dockerfile: 'FROM busybox\nCOPY . /app\n',
    'sitectl.yaml': definition({ init_artifacts: [SECRET], data_folders: ['uploads'] }),
    'compose.yaml': {
      name,
      services: { web, db: lockingDatabase('data', { container_name: `${name}-db`, networks }) },
      volumes: { data: { name: `${name}-data` }, pages: { name: `${name}-pages` } },
      networks: { inner: { name: `${name}-inner`, ipam: { config: [{ subnet }] } } },
      secrets: { password: { file: SECRET.path } },
    },
  }
}

const PAGES = ['word', 'anonymous/word', 'uploads/word']

test(`${FORKS} forks run at once, and removing all but one leaves nothing of them`, { timeout: 900_000 }, async ({
  sandbox,
}) => {
  const port = await freePort()
  const source = sandbox.site(fixedSite(sandbox.name, port, `10.${200 + (port % 50)}.${port >> 8}.0/24`))
  for (const args of ['init -q', 'add -A', 'commit -qm site']) await source.git(args)
  const append = async ({ folder }, word) => {
    await folder.exec('web', `cd /www; echo -n ${word} | tee -a ${PAGES.join(' ')}`)
    await folder.exec('db', `echo -n ${word} >> ${PGDATA}/word`)
  }
  /** What the site answers on its port, and what its database holds if it opens with the site's password. */
  const words = async ({ folder, urls: [{ url }] }) => [
    ...(await Promise.all(PAGES.map(async (page) => (await fetch(new URL(page, url))).text()))),
    await folder.exec('db', `cmp /run/secrets/password ${PGDATA}/password && cat ${PGDATA}/word`),
  ]
  const original = { ...(await source.up()), folder: source, word: 'source' }
  await append(original, 'source')

  const forks = await Promise.all(
    Array.from({ length: FORKS }, async (_, index) => {
      const result = await source.json(`fork ../copy${index}`)
      expect(result.steps.map(({ kind }) => kind)).not.toContain('build')
      const fork = { ...result, folder: sandbox.site({}, `copy${index}`), word: `source${index}` }
      await append(fork, index)
      return fork
    }),
  )
  for (const site of [original, ...forks]) {
    expect(await words(site)).toEqual(Array(4).fill(site.word))
    expect((await site.folder.git('status --porcelain')).stdout).toBe('')
  }
  expect(original.urls[0].url).toContain(`:${port}`)

  const objectsOf = async ({ folder }) => {
    const containers = JSON.parse(await sandbox.docker('inspect', ...(await folder.compose('ps -q')).split('\n')))
    return {
      container: containers.map(({ Name }) => Name.slice(1)),
      volume: containers.flatMap(({ Mounts }) => Mounts.flatMap(({ Name }) => Name ?? []).sort()),
      network: containers.flatMap(({ NetworkSettings }) => Object.keys(NetworkSettings.Networks)),
      image: containers.map(({ Config }) => Config.Image).filter((name) => name !== 'busybox'),
      runs: containers.map(({ Id, State }) => `${Id} ${State.StartedAt}`),
    }
  }
  const [staying, going] = [[original, forks.at(-1)], forks.slice(0, -1)]
  const [kept, removed] = await Promise.all([staying, going].map((sites) => Promise.all(sites.map(objectsOf))))
  for (const { project } of going) await source.ok(['remove', project.name, '--yes'])

  for (const kind of ['container', 'volume', 'network', 'image']) {
    const expected = new Set(kept.flatMap((each) => each[kind]).filter((name) => name.includes(sandbox.name)))
    expect(await sandbox.list(kind), kind).toEqual([...expected].sort())
  }
  // Anonymous volumes do not carry the sandbox's name.
  const volumes = (await sandbox.docker('volume', 'ls', '-q')).split('\n')
  expect(removed.flatMap(({ volume }) => volume).filter((name) => volumes.includes(name))).toEqual([])
  expect(await Promise.all(staying.map(objectsOf))).toEqual(kept)
  for (const site of staying) expect(await words(site)).toEqual(Array(4).fill(site.word))
  expect((await forks.at(-1).folder.up()).cache).toBe('hit')
})
