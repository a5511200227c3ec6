import { expect, test } from 'vitest'
import { commandText } from '../../src/lib/text.js'
import { conditionsOf } from '../../src/reconcile/plan/conditions.js'
import { makePlan } from '../../src/reconcile/plan/plan.js'
import { cacheEntryFor } from '../../src/reconcile/plan/receipt.js'
import { conditionDocument } from '../../src/ui/outcome.js'
import { stepDocuments } from '../../src/ui/steps.js'
import { container, healthySite, NOW } from './observations.js'

const UP = '  docker compose up -d'
const BUILD = '  docker compose build web'
const WEEK = 7 * 24 * 60 * 60 * 1000

/** The false conditions and the plan, after `change` has been made to a site whose last run succeeded. */
function printed(change, { options = {}, standing = () => {} } = {}) {
  const observation = healthySite()
  standing(observation)
  observation.stored.entry = structuredClone(cacheEntryFor(observation))
  change(observation)
  const { cache, steps } = makePlan(observation, options)
  const reasons = conditionsOf(observation)
    .slice(0, 3)
    .filter(({ causes }) => causes.length > 0)
    .map(({ reason }) => reason)
  const lines = stepDocuments(steps).flatMap(({ kind, cause, commands }) => [
    `${kind}: ${cause}`,
    ...commands.map((each) => `  ${commandText(each)}`),
  ])
  return [[cache, ...reasons].join(' '), ...lines]
}

const set = (pick, fields) => (site) => Object.assign(pick(site), fields)
const build = (fields) => set((site) => site.live.builds[0], fields)
const web = (fields) => set((site) => site.live.containers[2], fields)
const onChange = (site) => {
  Object.assign(site.live.builds[0], { policy: 'OnChange', files: { stamp: 's', content: 'files' } })
  site.stored.record.images.web.files = 'files'
}

test.for([
  ['nothing', () => {}, ['hit']],
  [
    'a missing secret',
    set((site) => site.live.artifacts[0], { fault: 'missing' }),
    [
      'miss InitStateMissing',
      'init: password is missing',
      'up: db: mounts an artifact that init replaces',
      '  docker compose up --no-start --force-recreate db',
      UP,
    ],
  ],
  [
    'an unfinished init',
    set((site) => site.stored.record, { initFinished: false }),
    ['miss InitIncomplete', 'init: init has yet to finish', 'up: it follows init', UP],
  ],
  [
    'a missing volume',
    set((site) => site.live, { volumes: [] }),
    ['miss InitStateMissing', 'init: volume shop_data is missing', 'up: volume shop_data is gone', UP],
  ],
  [
    'a missing image',
    build({ id: undefined }),
    ['miss ImageBuildRequired', 'build: image web of web is missing', BUILD, 'up: it follows build', UP],
  ],
  [
    'another recipe',
    build({ recipe: 'new' }),
    [
      'miss ImageBuildRequired',
      'build: the Dockerfile or build section of web changed',
      BUILD,
      'up: it follows build',
      UP,
    ],
  ],
  ['another recipe under Never', build({ recipe: 'new', policy: 'Never' }), ['hit']],
  ['no record of an image', set((site) => site.stored.record, { images: {} }), ['hit']],
  [
    'no record of an image with override args',
    (site) => [build({ hasOverrideArgs: true })(site), delete site.stored.record.images.web],
    ['miss ImageBuildRequired', 'build: the override file sets build args for web', BUILD, 'up: it follows build', UP],
  ],
  [
    'an unfinished build',
    set((site) => site.stored.record.images.web, { id: '' }),
    ['miss ImageBuildRequired', 'build: the last build of web did not finish', BUILD, 'up: it follows build', UP],
  ],
  [
    'a stale image under another',
    (site) => [
      build({ bases: ['db'] })(site),
      site.live.builds.push({ service: 'db', image: 'db', policy: 'IfNotPresent', bases: [] }),
    ],
    [
      'miss ImageBuildRequired',
      'build: image db of db is missing; the image of web is built on that of db',
      '  docker compose build db web',
      'up: it follows build',
      UP,
    ],
  ],
  [
    'a stopped service',
    web({ state: 'exited', exitCode: 0 }),
    ['miss ServicesNotReady', 'up: web: exited with code 0', UP],
  ],
  [
    'a paused service',
    web({ state: 'paused' }),
    ['miss ServicesNotReady', 'up: web: paused', '  docker compose unpause web', UP],
  ],
  [
    'a crash loop',
    web({ state: 'restarting', exitCode: 1 }),
    ['miss ServicesNotReady', 'up: web: restarting after exit code 1', '  docker compose stop web', UP],
  ],
  ['a replaced container', web({ id: 'other' }), ['miss', 'up: container shop-web-1 changed', UP]],
  ['an orphan', (site) => site.live.containers.push(container('old')), ['miss', 'up: container shop-old-1 is new', UP]],
  ['a running one-off', (site) => site.live.containers.push(container('run', { role: 'one-off' })), ['hit']],
  [
    'a retagged image',
    (site) => site.live.images.set('db', { id: 'new', manifests: [] }),
    ['miss', 'up: db: not on the current image; image db changed', UP],
  ],
  [
    'an edited service',
    set((site) => site.wanted.model.services.db, { user: '1' }),
    ['miss', 'up: the configuration of db changed', UP],
  ],
  ['a week less a moment', set((site) => site.live, { at: NOW + WEEK }), ['hit']],
  [
    'more than a week',
    set((site) => site.live, { at: NOW + WEEK + 1 }),
    ['miss', 'up: the last run was more than 7 days ago', UP],
  ],
  ...Object.entries({
    host: 'the host',
    user: 'the user',
    plugin: 'the plugin',
    dir: "the checkout's path",
    override: 'the override file',
    definition: 'the definition',
  }).map(([part, words]) => [
    `another ${part}`,
    set((site) => site.wanted.key, { [part]: 'other' }),
    ['miss', `up: ${words} changed`, UP],
  ]),
])('after %s', ([, change, expected]) => {
  expect(printed(change)).toEqual(expected)
})

test.for([
  ['the same files', () => {}, ['hit']],
  [
    'other files',
    build({ files: { stamp: 't', content: 'new' } }),
    ['miss ImageBuildRequired', 'build: the files of web do not match the record of its last build'],
  ],
  [
    'files in doubt',
    build({ files: { doubt: 'it has a remote context' } }),
    ['miss', 'build: the files of web cannot be checked: it has a remote context'],
  ],
])('OnChange with %s', ([, change, expected]) => {
  expect(printed(change, { standing: onChange }).slice(0, 2)).toEqual(expected)
})

test.for([
  [
    'pull_policy: always',
    set((site) => site.wanted.model.services.db, { pull_policy: 'always' }),
    'up: db has pull_policy always',
  ],
  ['pull_policy: missing', set((site) => site.wanted.model.services.db, { pull_policy: 'missing' }), undefined],
  [
    'a provider',
    (site) => Object.assign(site.wanted.model.services, { ai: { provider: {} } }),
    'up: ai is run by a provider',
  ],
  [
    'an image that was rebuilt to the same content',
    (site) => [
      site.live.images.set('db', { id: 'new', manifests: ['content'] }),
      Object.assign(site.live.containers[0], { imageLabel: 'content' }),
    ],
    undefined,
  ],
  [
    'too many mounted files',
    set((site) => site.live, { oneShotFiles: [{ service: 'migrate', doubt: 'many' }] }),
    'up: the mounts of migrate cannot be checked: many',
  ],
  ...[
    ['docker compose up -d --build', '--build'],
    ['docker compose up -d --pull always', '--pull always'],
    ['docker compose --profile tools up -d', '--profile'],
    ['docker compose -f other.yaml up -d', '-f'],
    ['docker compose pull && docker compose up -d', 'pull'],
    ['rm -f x && docker compose up -d --pull missing --wait --no-build', undefined],
  ].map(([command, flag]) => [
    command,
    set((site) => site.wanted.definition, { docker_compose_up: [command] }),
    flag && `up: the up command has ${flag}`,
  ]),
])('an unchanged site with %s', ([, standing, expected]) => {
  expect(printed(() => {}, { standing })[1]).toBe(expected)
})

test.for([
  [{ force: true }, ['bypassed', 'build: --force was given', BUILD, 'up: --force was given', UP]],
  [
    { force: true, noBuild: true },
    ['bypassed', 'build: --force was given', BUILD, 'up: --force was given', `${UP} --no-build`],
  ],
])('with %o', ([options, expected]) => {
  expect(printed(() => {}, { options })).toEqual(expected)
})

test('a condition names every cause, and carries the generation that it judged', () => {
  const site = healthySite()
  site.live.artifacts = Array.from({ length: 30 }, (_, index) => ({ path: `file-${index}`, fault: 'empty' }))
  const [initialized] = conditionsOf(site).map(conditionDocument)
  expect(initialized.message.split('; ')).toHaveLength(30)
  expect(initialized.observedGeneration).toBe('generation')
})
