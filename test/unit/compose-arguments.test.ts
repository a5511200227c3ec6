import { expect, test } from 'vitest'
import { flagValues, hasSwitch, splitArguments } from '../../src/compose/arguments.js'

test.for([
  ['up -d web', '', 'up', '-d web'],
  ['-f up down', '-f up', 'down', ''],
  ['-f - up', '-f -', 'up', ''],
  ['-fa.yaml --file=b.yaml ps', '-fa.yaml --file=b.yaml', 'ps', ''],
  ['--profile down --env-file up ps', '--profile down --env-file up', 'ps', ''],
  ['--progress plain --ansi never --parallel 1 up', '--progress plain --ansi never --parallel 1', 'up', ''],
  ['--project-directory x --compatibility down -v', '--project-directory x --compatibility', 'down', '-v'],
  ['run -p 80:80 web', '', 'run', '-p 80:80 web'],
  ['-p shop', '-p shop', undefined, ''],
])('splits %s', ([line, flags, verb, rest]) => {
  const parts = splitArguments(line.split(' '))
  expect([parts.flags.join(' '), parts.verb, parts.rest.join(' ')]).toEqual([flags, verb, rest])
})

test.for([
  [['-p', 'a'], ['a']],
  [['-pa'], ['a']],
  [['-p=a'], ['a']],
  [
    ['--project-name', 'a', '--project-name=b'],
    ['a', 'b'],
  ],
  [['--profile', 'a', '--project-directory', 'b'], []],
  // Compose then falls back on the folder's name, so the user has chosen nothing.
  [['-p', ''], []],
  [['--project-name='], []],
])('the project names in %j', ([flags, names]) => {
  expect(flagValues(flags, '--project-name', '-p')).toEqual(names)
})

test.for([
  ['-v', true],
  ['--volumes', true],
  ['--volumes=true', true],
  ['--volumes=1', true],
  ['-v=true', true],
  ['-fsv web', true],
  ['-vt5', true],
  ['--volumes=false', false],
  ['-v --volumes=false', false],
  ['--remove-orphans', false],
  ['-t 5 varnish', false],
])('%s asks to remove volumes: %s', ([line, expected]) => {
  expect(hasSwitch(line.split(' '), '--volumes', 'v')).toBe(expected)
})
