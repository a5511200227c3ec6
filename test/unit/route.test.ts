import { expect, test } from 'vitest'
import { route } from '../../src/cli/route.js'

function described(typed) {
  const { kind, context, args, argv, json, options = {} } = route(typed.split(' '))
  const { noBuild, dryRun, services = [], profiles = [] } = options
  const words = args ?? argv ?? [...profiles.map((name) => `+${name}`), ...services]
  return [kind, context && `@${context}`, json && 'json', noBuild && 'no-build', dryRun && 'dry-run', ...words]
    .filter(Boolean)
    .join(' ')
}

test.for([
  ['compose up', 'plain-up'],
  ['compose up -d --detach --remove-orphans --no-build --json', 'plain-up json no-build'],
  ['compose up -d --context a', 'plain-up @a'],
  ['--context=a compose up', 'plain-up @a'],
  ['compose up --wait', 'pass-through up --wait'],
  ['--context a up --json', 'plain-up @a json'],
  ['up web --profile a db', 'plain-up +a web db'],
  ['up web --dry-run', 'plain-up dry-run web'],
  ['compose reconcile --dry-run --json', 'plain-up json dry-run'],
  ['compose reconcile --dry-run --force', 'oclif compose reconcile --dry-run --force'],
  ['status --help', 'oclif status --help'],
  ['logs --context a -f web', 'pass-through @a logs -f web'],
  ['stop --all', 'oclif stop --all'],
  ['compose up web --context=a', 'pass-through @a up web'],
  ['compose up -d --profile a --profile=b', 'pass-through --profile a --profile b up -d'],
  ['compose up --context', 'pass-through up --context'],
  ['compose -f x.yaml up', 'pass-through -f x.yaml up'],
  ['compose --context a exec web ls --context b --help', 'pass-through @a exec web ls --context b --help'],
  ['compose --context a clean --yes', 'oclif compose clean --yes --context=a'],
  ['compose up --help', 'oclif compose up --help'],
  ['compose', 'oclif compose'],
  ['--context a status', 'status @a'],
])('sitectl %s', ([typed, expected]) => {
  expect(described(typed)).toBe(expected)
})
