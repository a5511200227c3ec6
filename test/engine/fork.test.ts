import { chmodSync } from 'node:fs'
import { expect } from 'vitest'
import { failAt, READ, STOP, WRITE } from '../support/faults.js'
import { test } from '../support/sandbox.js'
import {
  built,
  definition,
  freePort,
  idle,
  lockingDatabase,
  lockingSite,
  PGDATA,
  readRow,
  SECRET,
  startWithRow,
} from '../support/stacks.js'

async function commit(folder) {
  for (const args of ['init -q', 'add -A', 'commit -qm change']) await folder.git(args)
}

const beside = (sandbox, label) => sandbox.site({}, `${sandbox.name}-${label}`)
const status = async (folder) => (await folder.git('status --porcelain')).stdout
const kinds = ({ steps }) => steps.map(({ kind }) => kind)
const inspect = async (site, service, format) =>
  site.sandbox.docker('inspect', '-f', format, await site.compose(`ps -aq ${service}`))

test('a worktree gets its submodules, and a `run` container of the source goes on', async ({ sandbox }) => {
  Object.assign(sandbox.env, {
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: 'protocol.file.allow',
    GIT_CONFIG_VALUE_0: 'always',
  })
  const theme = sandbox.site({ 'style.css': 'blue' }, 'theme')
  await commit(theme)
  const site = sandbox.site(lockingSite('data', {}, { web: idle({ volumes: ['./theme:/theme'] }) }))
  await site.git('init -q')
  await site.git(['submodule', 'add', '-q', theme.dir, 'theme'])
  await commit(site)
  await startWithRow(site)
  const oneOff = await site.compose('run -d --rm db sleep 3600')
  const copy = beside(sandbox, 'review')
  await site.ok(['fork', copy.dir])
  expect([await copy.exec('web', 'cat /theme/style.css'), await readRow(copy)]).toEqual(['blue', 'precious'])
  expect([await sandbox.docker('inspect', '-f', '{{.State.Status}}', oneOff), await status(copy)]).toEqual([
    'running',
    '',
  ])
})

test("a worktree runs with the site's settings, credentials, images and data", { tags: ['versions'] }, async ({
  sandbox,
}) => {
  const site = sandbox.site({
    '.gitignore': '.env\nweb.conf\nfiles/\nnotes/\nlocal.php\nvendor/\n',
    '.env.example': 'GREETING=hello\n',
    'app/Dockerfile': 'FROM busybox\nCOPY code /code\n',
    'app/code': 'one',
    'app/large': Buffer.alloc(9_000_000, 'x'),
    'tool/Dockerfile': 'FROM busybox\nCOPY code /code\n',
    'tool/code': 'one',
    'compose.yaml': {
      services: {
        db: lockingDatabase('data'),
        web: built({
          env_file: 'web.conf',
          environment: ['GREETING'],
          volumes: ['./files:/files', '/scratch', './local.php:/local.php', './notes:/notes'],
        }),
        tool: built({ build: 'tool' }),
      },
      volumes: { data: {} },
      secrets: { password: { file: SECRET.path } },
    },
  })
  site.write({ 'app/Dockerfile': 'FROM busybox\nCOPY code large /\n' })
  await commit(site)
  site.write({
    'sitectl.yaml': definition({
      init_artifacts: [SECRET, { path: '.env', copy_from: '.env.example' }, { path: 'vendor/' }],
      docker_compose_init: ['mkdir -p vendor && echo ran >> vendor/log'],
      images: [{ service: 'web', build_policy: 'OnChange' }, { service: 'tool' }],
      data_folders: ['files'],
      first_start: ["docker compose exec -T web sh -c 'echo seeded >> /files/log'"],
    }),
    '.env': `GREETING=mine\r\nCOMPOSE_PROJECT_NAME=${sandbox.name}-main # here\r\n`,
    'web.conf': 'COLOUR=blue\n',
    'local.php': 'local',
    'notes/one': 'a note',
    'tool/code': 'uncommitted',
    'compose.override.yml': '# mine\nservices:\n  web:\n    environment:\n      SIZE: large\n',
  })
  chmodSync(site.path('.env'), 0o600)
  await startWithRow(site)
  await site.ok('image set --image db=busybox:latest')
  await site.up()
  await site.exec('web', 'echo kept > /scratch/file; chown 123:456 /scratch/file; chmod 640 /scratch/file')
  const before = [await status(site), await inspect(site, 'tool', '{{.State.StartedAt}}')]

  const copy = beside(sandbox, 'review')
  const { stdout, stderr } = await site.ok(['fork', `../${sandbox.name}-review`, '--json'])
  const result = JSON.parse(stdout)
  expect(result).toMatchObject({ project: { dir: copy.dir }, source: site.dir })
  expect(result.stores.sort()).toEqual(['data', 'files', 'web:/scratch'])
  expect(stderr).toMatch(
    /Uncommitted changes are not in the copy: tool\/code\n.*mounted folders are not in the copy: notes\./,
  )
  const targets = (kind) => result.steps.find((step) => step.kind === kind).targets
  expect([targets('reuse-images'), targets('build')]).toEqual([['web'], ['tool']])
  expect(await inspect(copy, 'web', '{{.Image}}')).toBe(await inspect(site, 'web', '{{.Image}}'))
  expect(await copy.exec('tool', 'cat /code')).toBe('one')

  expect(await readRow(copy)).toBe('precious')
  const seen =
    'echo $GREETING $COLOUR $SIZE $(cat /local.php) $(cat /files/log /scratch/file) $(stat -c %u:%g:%a /scratch/file)'
  expect(await copy.exec('web', seen)).toBe('mine blue large local seeded kept 123:456:640')
  expect(copy.read('vendor/log')).toBe('ran\n')
  expect(copy.read('compose.override.yml')).toMatch(/^# mine\n.*image: "busybox:latest"/s)
  expect(result.project.name).not.toBe(`${sandbox.name}-main`)
  expect(await copy.compose('ps -q db')).not.toBe(await site.compose('ps -q db'))
  expect(['.env', 'secrets'].map((name) => copy.mode(name))).toEqual([0o600, 0o700])
  expect((await copy.git('branch --show-current')).stdout).toBe(`${sandbox.name}-review`)
  expect(await status(copy)).toBe('?? compose.override.yml\n?? sitectl.yaml')
  expect((await copy.up()).cache).toBe('hit')

  // The two are apart, and only what writes data was stopped.
  await copy.exec('db', `echo changed > ${PGDATA}/row`)
  expect(await readRow(site)).toBe('precious')
  expect([await status(site), await inspect(site, 'tool', '{{.State.StartedAt}}')]).toEqual(before)
  expect((await site.up()).kinds).not.toContain('build')

  expect((await site.failure(['fork', copy.dir])).code).toBe('TargetHasData')
  expect(await readRow(copy)).toBe('changed')
  copy.write({ 'app/code': 'two' })
  expect((await copy.up()).causes).toContain('app/code')
})

test('a fork that is cut short leaves the source running, starts nothing, and can be repeated', async ({ sandbox }) => {
  const web = idle({
    volumes: ['./files:/files'],
    healthcheck: { test: 'test ! -e /files/broken', interval: '200ms', retries: 1 },
  })
  const site = sandbox.site({ ...lockingSite('data', { data_folders: ['files'] }, { web }), '.gitignore': 'files/\n' })
  await commit(site)
  await startWithRow(site)
  site.write({ 'files/upload': 'first' })
  const copy = beside(sandbox, 'copy')
  const fork = `fork ${copy.dir}`

  for (const [requests, fault] of [
    [[STOP], 'SIGINT'],
    [[WRITE, WRITE], 'SIGINT'],
  ]) {
    await failAt(site, fork, requests, fault)
    expect(await readRow(site)).toBe('precious')
    expect(await copy.failure('up')).toMatchObject({
      code: 'RestoreUnfinished',
      advice: [expect.stringContaining(fork)],
    })
  }
  expect((await copy.run('compose up -d db')).stderr).toContain(`The fork of ${sandbox.name} did not finish`)

  // Nothing can clean up after a kill. The repeat does, also for a `run` container, which is paused for the copy.
  const job = (await site.compose('run -d db')).trim()
  await site.exec('db', `mv ${PGDATA}/row ${PGDATA}/moved; echo later > ${PGDATA}/row; rm ${PGDATA}/moved`)
  await failAt(site, fork, [STOP, READ], 'SIGKILL')
  const jobState = () => sandbox.docker('inspect', '-f', '{{.State.Status}}', job)
  expect(await jobState()).toBe('paused')
  site.remove('files/upload')
  site.write({ 'files/broken': '' })
  const failed = await site.failure(fork)
  expect(failed.stderr).toContain('The copy is made, but is not up')
  expect([await readRow(site), await jobState()]).toEqual(['later', 'running'])

  // Now only its start is missing, and what it has stays.
  copy.remove('files/broken')
  copy.write({ 'files/own': '' })
  expect(kinds(await site.json(fork))).not.toContain('copy')
  expect([await readRow(copy), await copy.exec('web', 'ls /files')]).toEqual(['later', 'own'])
})

test('an existing checkout keeps its files and its data', async ({ sandbox }) => {
  const files = lockingSite('', {}, { db: lockingDatabase('', { environment: ['DB_PASSWORD', 'FLAVOUR'] }) })
  const site = await startWithRow(sandbox.site({ ...files, '.env': 'DB_PASSWORD=first-value\nFLAVOUR=source\n' }))
  // A site that is down has only its record to tell of an anonymous volume.
  await site.ok('compose down')
  const copy = sandbox.site(
    { ...files, '.env': 'DB_PASSWORD=other-value\n', [SECRET.path]: 'own' },
    `${sandbox.name}-copy`,
  )

  const refusal = await site.failure(['fork', copy.dir])
  expect(refusal).toMatchObject({
    code: 'CredentialsDiffer',
    message: expect.stringContaining('secrets/password, DB_PASSWORD in .env'),
  })
  expect(refusal.stderr).not.toMatch(/-value/)
  copy.remove('secrets')
  copy.write({ '.env': 'DB_PASSWORD=first-value\nFLAVOUR=copy\n' })
  expect((await site.json(['fork', copy.dir])).files).toEqual({ copied: [SECRET.path], kept: ['.env'] })
  expect([await readRow(copy), await copy.exec('db', 'echo $FLAVOUR')]).toEqual(['precious', 'copy'])
  expect(await site.compose('ps -aq')).toBe('')

  // The other way round, the source is a checkout with data.
  copy.write({ 'compose.override.yml': 'services: {}\n' })
  expect((await copy.failure(['fork', site.dir])).code).toBe('TargetHasData')
  expect(site.has('compose.override.yml')).toBe(false)
})

test('a site outside git is copied, and a volume that lies in a folder is never written twice', async ({ sandbox }) => {
  const inFolder = (device) => ({ driver_opts: { type: 'none', o: 'bind', device } })
  const port = await freePort()
  const shared = sandbox.site({ file: 'shared' }, 'shared')
  const site = sandbox.site({
    'compose.yaml': {
      services: {
        db: idle({ volumes: [`./pgdata:${PGDATA}`] }),
        web: idle({ volumes: ['shared:/shared', 'data:/data'], ports: [`${port}:80`] }),
      },
      volumes: { shared: inFolder(shared.dir), data: {} },
    },
    'pgdata/row': 'row',
    'ünï code/file': 'code',
  })
  await site.compose('up -d')
  await site.exec('web', 'echo data > /data/file')
  await site.compose('stop')

  const result = await site.json(['fork', `../new folder/${sandbox.name}-copy`])
  const copy = sandbox.site({}, `new folder/${sandbox.name}-copy`)
  expect(result.urls[0].url).not.toContain(`:${port}`)
  expect(result.leftOut).toEqual([{ name: 'shared', reason: 'same-place' }])
  expect(await copy.exec('web', 'cat /data/file /shared/file')).toBe('data\nshared')
  expect([copy.read('pgdata/row'), copy.read('ünï code/file')]).toEqual(['row', 'code'])
  expect(await site.compose('ps -q')).toBe('')

  const unrelated = sandbox.site({ 'notes.txt': '' }, 'unrelated')
  for (const [args, code] of [
    [['.'], 'Usage'],
    [['..'], 'Usage'],
    [['inside'], 'Usage'],
    [['compose.yaml'], 'Usage'],
    [['../other', '--branch', 'main'], 'Usage'],
    [[unrelated.dir], 'FolderNotEmpty'],
  ])
    expect((await site.failure(['fork', ...args])).code, args.join(' ')).toBe(code)
})

test('a site in a subfolder is forked to another branch', async ({ sandbox }) => {
  const repository = sandbox.site({ '.gitignore': '*.env\n', README: 'main' }, 'repository')
  const stack = (volumes) => ({
    name: `${sandbox.name}-\${LABEL}`,
    services: { db: idle({ env_file: '../shared.env', volumes: volumes.map((name) => `${name}:/${name}`) }) },
    volumes: Object.fromEntries(volumes.map((name) => [name, {}])),
  })
  const site = sandbox.site(
    { 'sitectl.yaml': definition(), 'compose.yaml': stack(['data', 'new']) },
    'repository/docker',
  )
  const label = (value) => site.write({ 'compose.yaml': site.read('compose.yaml').replace(/\$\{LABEL\}/, value) })
  label('feature')
  await commit(repository)
  await repository.git('branch feature')
  site.write({ 'compose.yaml': stack(['data', 'old']) })
  label('main')
  await commit(repository)
  repository.write({ 'shared.env': 'COLOUR=green\n' })
  await site.up()
  await site.exec('db', 'echo row | tee /data/row /old/row')

  const current = (await repository.git('branch --show-current')).stdout
  expect((await site.failure(['fork', '../../taken', '--branch', current])).code).toBe('GitFailed')
  const result = await site.json('fork ../.trees/feature --branch feature')
  const copy = sandbox.site({}, 'repository/.trees/feature/docker')
  expect(result).toMatchObject({ project: { dir: copy.dir }, leftOut: [{ name: 'old', reason: 'no-such-store' }] })
  expect(await copy.exec('db', 'echo $COLOUR $(cat /data/row) $(ls /new)')).toBe('green row')
  expect([await status(repository), await status(copy)]).toEqual(['', ''])
})

test("the copy gets a context like the source's, and a name of its own whatever sets the source's", async ({
  sandbox,
}) => {
  const site = sandbox.site({
    '.env': `COMPOSE_PROJECT_NAME=${sandbox.name}\n`,
    'stack.yml': { services: { db: idle({ volumes: [`./pgdata:${PGDATA}`, 'data:/data'] }) }, volumes: { data: {} } },
    'pgdata/.gitignore': '*\n!.gitignore\n',
  })
  await commit(site)
  await site.ok(`config set-context main --project-dir ${site.dir} --compose-file stack.yml`)
  await site.up()
  await site.ok(['exec', '-T', 'db', 'sh', '-c', `echo row | tee /data/row ${PGDATA}/row`])
  site.write({ 'pgdata/.gitignore': '*\n' })

  const { stderr } = await site.ok('fork ../review', { env: { COMPOSE_PROJECT_NAME: sandbox.name } })
  expect(stderr).toContain('COMPOSE_PROJECT_NAME in this shell names the source')
  const inCopy = (script) => site.ok(['--context', 'review', 'exec', '-T', 'db', 'sh', '-c', script])
  expect((await inCopy(`cat /data/row ${PGDATA}/row; rm /data/row`)).stdout).toBe('row\nrow')
  expect((await site.ok('exec -T db cat /data/row')).stdout).toBe('row')
  expect(await status(sandbox.site({}, 'review'))).toBe('')
})

test('a fork to the place of a deleted copy is refused before anything is made', async ({ sandbox }) => {
  const site = sandbox.site(lockingSite('data'))
  for (const args of ['init -q', 'add .', 'commit -qm first']) await site.git(args)
  await startWithRow(site)
  const path = `../${sandbox.name}-copy`
  await site.ok(['fork', path])
  await site.git(['worktree', 'remove', '--force', path])
  const { advice } = await site.failure(['fork', path])
  expect([site.has(path), advice.at(-1)]).toEqual([
    false,
    `Or remove that site first: sitectl remove ${sandbox.name}-copy`,
  ])
})
