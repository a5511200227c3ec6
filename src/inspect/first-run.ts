import { commandWords, type Model } from '../compose/model.js'
import { uniqueBy } from '../lib/lists.js'
import type { InitArtifact } from '../plugins/artifact-schema.js'
import { keyNames } from '../site/artifacts/key-names.js'
import { callsFor, type GuideCall, type GuideLine } from './guides.js'

/** A command that the project's instructions run in a service, once, on a new site. */
export interface FirstRunCall extends GuideCall {
  service: string
  command: string[]
  /**
   * `routine` asks nothing and ends by itself. `account` makes the first user, which the site starts without.
   * `key` writes the application's key. `other` is anything else that sets the site up.
   */
  kind: 'routine' | 'account' | 'key' | 'other'
}

export const MIGRATES =
  /(^|[ :])migrate( |$)|\bdb:(setup|prepare|create|schema:load)\b|\bdb upgrade\b|\bupgrade head$|\becto\.(setup|migrate)\b/
const KINDS: [RegExp, FirstRunCall['kind']][] = [
  [/createsuperuser|\bcreate[-_: ]?(admin|user)|\b(user|admin)s?[-_: ](create|add)\b/i, 'account'],
  [/\bkey:generate\b/, 'key'],
  [MIGRATES, 'routine'],
  [/^(composer|npm|yarn|pnpm|bundle) (install|ci)( -\S+)*$/, 'routine'],
  [
    /\bnew-site\b|[ :-](setup|install|init|bootstrap)( |$)|\binit-?db\b|(^|\/)(setup|install|init)[\w-]*\.\w+( |$)/,
    'other',
  ],
]

export function firstRunCalls(guides: GuideLine[], composeFiles: string[], model: Model): FirstRunCall[] {
  const jobs = commandLines(model)
  const calls = callsFor(guides, composeFiles).flatMap((call): FirstRunCall[] => {
    const [service = '', ...command] = call.words
    const text = command.join(' ')
    const [, kind] = KINDS.find(([pattern]) => pattern.test(text)) ?? []
    if (!kind || !['run', 'exec'].includes(call.verb) || !Object.hasOwn(model.services, service)) return []
    return (migratesItself(model) && MIGRATES.test(text)) || jobs.some((job) => job.includes(text))
      ? []
      : [{ ...call, service, command, kind }]
  })
  // Further reading gives the same command in many variants.
  return uniqueBy(calls, ({ primary, kind, command }) => (primary ? command.join(' ') : kind))
}

/** Those without which the site does not work. A key that is generated needs no command. */
export function neededCalls(calls: FirstRunCall[], artifacts: InitArtifact[]): FirstRunCall[] {
  const hasKey = artifacts.flatMap(keyNames).includes('APP_KEY')
  return calls.filter(({ kind }) => kind !== 'account' && !(kind === 'key' && hasKey))
}

/** The same call through sitectl. */
export function sitectlText({ verb, service, command }: FirstRunCall): string {
  return ['sitectl', verb, ...(verb === 'run' ? ['--rm'] : []), service, ...command].join(' ')
}

export function migratesItself(model: Model): boolean {
  return commandLines(model).some((line) => /migrat/.test(line) || MIGRATES.test(line))
}

/** Each service's name with its command. */
function commandLines({ services }: Model): string[] {
  return Object.entries(services).map(([name, service]) => [name, ...commandWords(service)].join(' '))
}
