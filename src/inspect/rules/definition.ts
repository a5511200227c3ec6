import { resolve } from 'node:path'
import { closest } from 'fastest-levenshtein'
import { type ComposeCall, composeCalls } from '../../compose/calls.js'
import { composeFiles } from '../../compose/files.js'
import { shortPath, statIfPresent } from '../../lib/files.js'
import { abridge } from '../../lib/text.js'
import { oneShotsOf } from '../../site/health/health.js'
import type { Site } from '../../site/site.js'
import type { RuleResult, Subject } from '../finding.js'

const COMMAND_LISTS = ['docker_compose_init', 'docker_compose_build', 'docker_compose_up', 'first_start'] as const
const RETURNS =
  /^(-[a-zA-Z]*d[a-zA-Z]*|--(detach|wait|no-start|abort-on-container-exit|exit-code-from)(=(?!false).*)?)$/
/** Flags that take no value, so that the word after them is a service. */
const SWITCH =
  /^(-[dTiq]+|--(rm|detach|build|no-build|no-deps|no-cache|no-TTY|quiet|remove-orphans|force-recreate|wait))$/

export function unknownService({ site: { definition }, whole }: Subject): RuleResult[] {
  const named = [
    ...(definition.images ?? []).map(({ service }, index) => ({ name: service, at: ['images', index, 'service'] })),
    ...(['one_shots', 'may_exit'] as const).flatMap((list) =>
      (definition[list] ?? []).map((name, index) => ({ name, at: [list, index] })),
    ),
    ...Object.entries(definition.commands ?? {}).flatMap(([command, { service, run }]) => [
      ...(service ? [{ name: service, at: ['commands', command, 'service'] }] : []),
      ...composeCalls(run ? [run] : [])
        .flatMap(serviceNamedBy)
        .map((name) => ({ name, at: ['commands', command, 'run'] })),
    ]),
    ...COMMAND_LISTS.flatMap((list) =>
      composeCalls(definition[list]).flatMap((call) =>
        serviceNamedBy(call).map((name) => ({ name, at: [list, call.index] })),
      ),
    ),
  ]
  return named.flatMap(({ name, at }) => unknown('service', name, at, whole.services))
}

export function unknownVolume({ site: { definition }, whole }: Subject): RuleResult[] {
  return (definition.init_volumes ?? []).flatMap(({ name }, index) =>
    unknown('volume', name, ['init_volumes', index, 'name'], whole.volumes ?? {}),
  )
}

export function missingCopySource({ checkout, definition }: Site): RuleResult[] {
  return (definition.init_artifacts ?? []).flatMap(({ path, copy_from }, index): RuleResult[] => {
    if (!copy_from || statIfPresent(resolve(checkout.dir, copy_from))?.isFile()) return []
    return [
      {
        severity: statIfPresent(resolve(checkout.dir, path)) ? 'warning' : 'error',
        rule: 'missing-copy-source',
        at: ['init_artifacts', index, 'copy_from'],
        inDefinition: true,
        message: `A fresh checkout copies ${path} from ${copy_from}, but there is no such file.`,
        fix: `Add ${copy_from}, or correct copy_from.`,
      },
    ]
  })
}

export function listedTwice({ site: { definition } }: Subject): RuleResult[] {
  return (definition.may_exit ?? []).flatMap((name, index): RuleResult[] => {
    if (!definition.one_shots?.includes(name)) return []
    return [
      {
        severity: 'warning',
        rule: 'listed-twice',
        at: ['may_exit', index],
        inDefinition: true,
        message: `${name} is in both one_shots and may_exit.`,
        fix: 'Keep it in one_shots if up should wait for it to exit, and otherwise in may_exit.',
      },
    ]
  })
}

export function missingComposeFile({ checkout, definition }: Site): RuleResult[] {
  const made = (definition.init_artifacts ?? []).map(({ path }) => resolve(checkout.dir, path))
  return composeFiles(checkout)
    .loaded.filter((file) => !statIfPresent(file) && !made.includes(file))
    .map((file) => ({
      severity: 'error',
      rule: 'compose-invalid',
      at: [],
      message: `The Compose file ${shortPath(checkout.dir, file)} does not exist.`,
      fix: 'Correct compose_files in sitectl.yaml, or COMPOSE_FILE.',
    }))
}

export function upNotDetached({ site, whole }: Subject): RuleResult[] {
  const oneShots = oneShotsOf(whole, site.definition.one_shots)
  const staysAttached = ({ args, throughSitectl }: ComposeCall): boolean =>
    !args.some((arg) => RETURNS.test(arg) || arg.includes('$')) &&
    !oneShots.includes(args.at(-1) ?? '') &&
    !(throughSitectl && args.every((arg) => arg === '--remove-orphans' || arg === '--no-build'))
  return upCalls(site)
    .filter(staysAttached)
    .map(({ index }) => ({
      severity: 'warning',
      rule: 'up-not-detached',
      at: ['docker_compose_up', index],
      inDefinition: true,
      message: 'This up stays attached to its containers, so it never returns.',
      fix: 'Add -d.',
    }))
}

export function waitWithOneShots({ site, model }: Subject): RuleResult[] {
  const awaited = new Set(oneShotsOf(model))
  const unawaited = oneShotsOf(model, [
    ...(site.definition.one_shots ?? []),
    ...(site.definition.may_exit ?? []),
  ]).filter((name) => !awaited.has(name))
  return upCalls(site).flatMap(({ index, args }): RuleResult[] => {
    const chosen = args.filter((arg) => Object.hasOwn(model.services, arg))
    const started = unawaited.filter((name) => chosen.length === 0 || chosen.includes(name))
    if (!args.includes('--wait') || started.length === 0) return []
    return [
      {
        severity: 'warning',
        rule: 'wait-with-one-shots',
        at: ['docker_compose_up', index],
        inDefinition: true,
        message: `Compose's --wait fails when ${abridge(started)} exits, even with code 0.`,
        fix: 'Use -d in place of --wait; sitectl waits for health itself.',
      },
    ]
  })
}

function upCalls({ definition }: Site): ComposeCall[] {
  return composeCalls(definition.docker_compose_up).filter(({ verb }) => verb === 'up')
}

function serviceNamedBy({ verb, args, ownContext }: ComposeCall): string[] {
  if (ownContext || !['run', 'exec', 'build', 'up'].includes(verb)) return []
  const word = args.find((arg) => !SWITCH.test(arg)) ?? ''
  return /^\w[\w.-]*$/.test(word) ? [word] : []
}

function unknown(kind: 'service' | 'volume', name: string, at: RuleResult['at'], known: object): RuleResult[] {
  if (Object.hasOwn(known, name)) return []
  const names = Object.keys(known)
  const nearest = names.length > 0 ? ` The nearest is ${closest(name.slice(0, 100), names)}.` : ''
  return [
    {
      severity: 'error',
      rule: `unknown-${kind}`,
      at,
      inDefinition: true,
      message: `The definition names the ${kind} ${name}, which the Compose files do not have.`,
      fix: `Use a key under ${kind}s: in the Compose file, or remove the entry.${nearest}`,
    },
  ]
}
