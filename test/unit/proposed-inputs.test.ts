import { expect } from 'vitest'
import { proposeInputs } from '../../src/workflows/adopt/inputs.js'
import { offlineTest as test } from '../support/sandbox.js'

const FILES = [
  'package.json',
  'yarn.lock',
  'main.js',
  'start.sh',
  'src/a.js',
  'conf (old)/site.conf',
  'packages/api/package.json',
  'node_modules/x/package.json',
  '.git/HEAD',
  'notes.log',
]
const MANIFESTS = ['package.json', 'packages/api/package.json', 'yarn.lock']

test.for([
  ['WORKDIR /app\nCOPY . .', { '.': '/app' }, MANIFESTS],
  ['COPY . .', { '.': '/var/www/html/' }, MANIFESTS],
  ['WORKDIR /app\nCOPY package*.json start.sh ./\nCOPY src src', { '.': '/app' }, ['package*.json', 'start.sh']],
  ['COPY main.js /app/', { '.': '/app' }, []],
  ['COPY ["conf (old)", "/etc/x"]\nCOPY src /app/src', { '.': '/app' }, ['conf \\(old\\)/**']],
  [
    'COPY . /app',
    { src: '/app/src', packages: '/app/packages', 'conf (old)': '/app/conf (old)' },
    ['.dockerignore', 'Dockerfile', 'main.js', 'package.json', 'packages/api/package.json', 'start.sh', 'yarn.lock'],
  ],
  ['COPY . /app', { src: '/elsewhere' }, undefined],
  ['COPY . /app', { 'main.js': '/app/main.js' }, undefined],
  ['COPY . /src\nFROM busybox\nCOPY --from=0 /out /app', { '.': '/app' }, undefined],
  ['COPY package.json /app/', { '.': '/app' }, undefined],
])('%j with the mounts %j', ([lines, mounts, inputs], { sandbox }) => {
  const site = sandbox.site({
    ...Object.fromEntries(FILES.map((name) => [name, ''])),
    '.dockerignore': '*.log',
    Dockerfile: `FROM busybox\n${lines}\n`,
  })
  const volumes = Object.entries(mounts).map(([path, target]) => ({ type: 'bind', source: site.path(path), target }))
  expect(proposeInputs(site.dir, { build: { context: site.dir }, volumes })).toEqual(inputs)
})
