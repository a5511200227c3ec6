import { splitArguments } from '../compose/arguments.js'
import type { ReconcileOptions } from '../reconcile/steps/step.js'

/** What the entry point does with its arguments. */
export type Route =
  | { kind: 'pass-through'; context: string | undefined; args: string[]; noSnapshot: boolean }
  | { kind: 'plain-up'; context: string | undefined; json: boolean; noSnapshot: boolean; options: ReconcileOptions }
  | { kind: 'status'; context: string | undefined; json: boolean }
  | { kind: 'oclif'; argv: string[] }

/** These mean the same with and without "compose" before them. */
export const SHORT_VERBS = ['down', 'stop', 'start', 'restart', 'logs', 'exec', 'run', 'ps', 'build', 'pull']

const PLAIN_UP_FLAGS = ['-d', '--detach', '--remove-orphans', '--no-build', '--no-snapshot', '--json']
const OWN_WORDS = [undefined, '--help', '-h', 'reconcile', 'clean']

export function route(argv: string[]): Route {
  const outer = takeLeadingContext(argv)
  const [topic, ...afterTopic] = outer.rest
  if (topic === 'up') return routeSelection(afterTopic, outer.context) ?? toOclif(outer.rest, outer.context)
  if (topic === 'status') return routeStatus(afterTopic, outer.context) ?? toOclif(outer.rest, outer.context)
  const isShortVerb = SHORT_VERBS.includes(topic ?? '') && !(topic === 'stop' && afterTopic.includes('--all'))
  if (topic !== 'compose' && !isShortVerb) return toOclif(outer.rest, outer.context)
  const { context = outer.context, rest: words } = takeLeadingContext(afterTopic)
  const args = isShortVerb ? [...outer.rest.slice(0, 1), ...words] : words
  const [verb, ...rest] = args
  const dryRun = verb === 'reconcile' && rest.includes('--dry-run') ? routeSelection(rest, context) : undefined
  if (dryRun) return dryRun
  if (OWN_WORDS.includes(verb) || verb === '--context') return toOclif(['compose', ...args], context)
  if (verb !== 'up') return toCompose(context, args)
  return rest[0] === '--help' || rest[0] === '-h' ? toOclif(['compose', 'up', '--help']) : routeUp(rest, context)
}

/** `sitectl up` hands nothing on to Compose. oclif takes its rarer flags, and refuses unknown ones. */
function routeSelection(args: string[], outerContext: string | undefined): Route | undefined {
  const contexts = takeOption(args, '--context')
  const { values: profiles, rest } = takeOption(contexts.rest, '--profile')
  const flags = rest.filter((arg) => arg.startsWith('-'))
  if (!flags.every((flag) => [...PLAIN_UP_FLAGS, '--build', '--dry-run'].includes(flag))) return undefined
  const services = rest.filter((arg) => !flags.includes(arg))
  return toPlainUp(contexts.values.at(-1) ?? outerContext, flags, {
    services,
    profiles,
    build: flags.includes('--build'),
    ...(flags.includes('--dry-run') && { dryRun: true }),
  })
}

function routeStatus(args: string[], outerContext: string | undefined): Route | undefined {
  const { values, rest } = takeOption(args, '--context')
  if (!rest.every((arg) => arg === '--json')) return undefined
  return { kind: 'status', context: values.at(-1) ?? outerContext, json: rest.length > 0 }
}

function toPlainUp(context: string | undefined, flags: string[], chosen: ReconcileOptions = {}): Route {
  const options = {
    ...chosen,
    noBuild: flags.includes('--no-build'),
    removeOrphans: flags.includes('--remove-orphans'),
  }
  return {
    kind: 'plain-up',
    context,
    json: flags.includes('--json'),
    noSnapshot: flags.includes('--no-snapshot'),
    options,
  }
}

function routeUp(args: string[], outerContext: string | undefined): Route {
  const contexts = takeOption(args, '--context')
  const context = contexts.values.at(-1) ?? outerContext
  if (contexts.rest.every((arg) => PLAIN_UP_FLAGS.includes(arg))) return toPlainUp(context, contexts.rest)
  // Compose accepts --profile only before the subcommand.
  const { values, rest } = takeOption(contexts.rest, '--profile')
  return toCompose(context, [...values.flatMap((name) => ['--profile', name]), 'up', ...rest])
}

/** --no-snapshot is sitectl's. After a command that runs a program, it could be that program's. */
function toCompose(context: string | undefined, typed: string[]): Route {
  const mayHaveIt = ['up', 'create', 'down', 'rm'].includes(splitArguments(typed).verb ?? '')
  const args = mayHaveIt ? typed.filter((arg) => arg !== '--no-snapshot') : typed
  return { kind: 'pass-through', context, args, noSnapshot: args.length < typed.length }
}

/** oclif wants flags after the command's name. */
function toOclif(argv: string[], context?: string): Route {
  const end = argv.includes('--') ? argv.indexOf('--') : argv.length
  return { kind: 'oclif', argv: context === undefined ? argv : argv.toSpliced(end, 0, `--context=${context}`) }
}

function takeLeadingContext(args: string[]): { context?: string; rest: string[] } {
  const length = args[0] === '--context' ? 2 : 1
  const [context] = takeOption(args.slice(0, length), '--context').values
  return context === undefined ? { rest: args } : { context, rest: args.slice(length) }
}

/** Takes out each `--name value` and `--name=value` that stands before any `--`. */
export function takeOption(args: string[], name: string): { values: string[]; rest: string[] } {
  const values: string[] = []
  const rest: string[] = []
  const pending = [...args]
  for (let arg = pending.shift(); arg !== undefined; arg = pending.shift()) {
    if (arg === '--') return { values, rest: [...rest, arg, ...pending] }
    if (arg.startsWith(`${name}=`)) values.push(arg.slice(name.length + 1))
    else if (arg === name && pending.length > 0) values.push(...pending.splice(0, 1))
    else rest.push(arg)
  }
  return { values, rest }
}
