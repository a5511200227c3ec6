import { createHmac } from 'node:crypto'
import { basename, join } from 'node:path'
import { commandWords, type Service } from '../../compose/model.js'
import {
  type EnvKey,
  envKeysIn,
  isOptional,
  isOutsideName,
  isPlaceholder,
  serverKindOf,
  serversOf,
  wordsOf,
} from '../../inspect/env-keys.js'
import { markerOf } from '../../inspect/preview.js'
import { groupBy } from '../../lib/lists.js'
import { holdsSecret } from '../../lib/text.js'
import type { GeneratedKey, InitArtifact } from '../../plugins/artifact-schema.js'
import { formatOf } from './key-formats.js'
import { isRepeated } from './literals.js'
import type { Survey } from './survey.js'

// Which keys of an env file get random values. A key that is left alone works at least as well as the example does.

const SECRET_ENDING =
  /(password|passwd|pass|pwd|secret|salt|pepper|(secret|app|signing|encryption|enc|crypto|fernet|jwt|session|master|auth)_?key|key_base)$/i
/** A name with any other word may be that of somebody else's service. */
const OWN_WORDS =
  /^(secret|key|password|passwd|pass|pwd?|salt|pepper|base|app|application|admin|root|user|superuser|default|initial|initdb|init|master|session|cookie|csrf|jwt|auth|nextauth|better|otp|token|access|refresh|sign(ing)?|hash|enc|encryption|crypto|fernet|vault|internal|dashboard|server|web|backend|site|django|flask|rails|payload|security|sa|core|first)$/
/** The variables from which a server's image sets its password. */
const SERVER_PASSWORD =
  /^(POSTGRES(QL)?_PASSWORD|(MYSQL|MARIADB)_(ROOT_)?PASSWORD|MONGO_INITDB_ROOT_PASSWORD|(MSSQL_)?SA_PASSWORD|RABBITMQ_DEFAULT_PASS|MINIO_ROOT_PASSWORD|ELASTIC_PASSWORD|MEILI_MASTER_KEY|CLICKHOUSE_PASSWORD)$/

/** The keys whose name and value alone allow a random value. */
export function candidateKeys(example: string): EnvKey[] {
  const keys = envKeysIn(example)
  return keys.filter((each) => {
    const { key, value, written } = each
    const isBuiltOnOthers = /\$\{?\w/.test(written.replace(`\${${key}`, '')) && !written.startsWith("'")
    if (!isOwnSecretName(key) || isBuiltOnOthers || (value === '' ? isOptional(each) : !isPlaceholder(value)))
      return false
    return formatOf(each) !== undefined && !keys.some((other) => isSignedWith(other.value, value))
  })
}

export function isOwnSecretName(key: string): boolean {
  return holdsSecret(key) && SECRET_ENDING.test(key) && !isOutsideName(key) && key !== 'RAILS_MASTER_KEY'
}

/** `keys` are candidates, or variables that Compose requires and no example has. */
export function proposeKeys(survey: Survey, path: string, keys: EnvKey[], all: EnvKey[]): InitArtifact['generate'] {
  const file = join(survey.dir, path)
  const ownWords = ownWordsOf(survey, all)
  const isOwn = ({ key, comment }: EnvKey): boolean =>
    /\brand(om)?\b|urandom/i.test(comment) ||
    setsServerPassword(survey, key) ||
    wordsOf(key).every((word) => OWN_WORDS.test(word) || ownWords.has(word) || serverKindOf(word))
  const groups = [...groupBy(keys.filter(isOwn), (each) => groupOf(each, all)).values()].filter((group) => {
    const names = group.map(({ key }) => key)
    const { value = '' } = group[0] ?? {}
    const sameValue = keys.filter((each) => each.value === value && isOwn(each)).map(({ key }) => key)
    return reachesServer(survey, file, names, value) && (value === '' || !isRepeated(survey, file, value, sameValue))
  })
  const generate = groups.flatMap((group) =>
    group.map((each, index): string | GeneratedKey => {
      const details = index > 0 ? { same_as: group[0]?.key } : formatOf(each)
      return Object.keys(details ?? {}).length > 0 ? { key: each.key, ...details } : each.key
    }),
  )
  return generate.length > 0 ? generate : undefined
}

/** Whatever it is called, a service of some profile gets it as a server's password. */
function setsServerPassword({ whole }: Survey, key: string): boolean {
  return Object.values(whole.services).some(({ environment = {} }) =>
    Object.entries(environment).some(([name, value]) => SERVER_PASSWORD.test(name) && value === markerOf(key)),
  )
}

/** The keys of a group get one value. What is equal in the example may have to be, and so stays equal. */
function groupOf(entry: EnvKey, all: EnvKey[]): string {
  const { key, value } = entry
  const kind = serverKindOf(key)
  if (value !== '') return `${/pass|pwd/i.test(key) ? 'password' : JSON.stringify(formatOf(entry))} ${value}`
  const logsInAsRoot = all.some((each) => /USER(NAME)?$/.test(each.key) && each.value === 'root')
  return kind ? `${kind} ${/ROOT/.test(key) && !logsInAsRoot && all.some(isUserPassword)}` : key
}

function isUserPassword({ key }: EnvKey): boolean {
  return /^(MYSQL|MARIADB)_PASSWORD$/.test(key)
}

export function blankKey(key: string): EnvKey {
  return { key, value: '', written: '', line: 0, comment: '', heading: '', enabled: false }
}

/** A server's password is the site's own only if its server is told it too. Any other key needs no server. */
function reachesServer(survey: Survey, file: string, names: string[], value: string): boolean {
  const [kind] = names.filter((name) => /pass|pwd|master/i.test(name)).flatMap((name) => serverKindOf(name) ?? [])
  if (!kind) return true
  const { preview } = survey
  const model = { ...survey.model, services: { ...survey.whole.services, ...survey.model.services } }
  const passed = preview.envFiles.filter((each) => each.file === file).map(({ service }) => service)
  const hasMarker = (part: unknown): boolean =>
    names.some((name) => JSON.stringify(part ?? '').includes(markerOf(name)))
  const servers = serversOf(model, kind)
  return Object.entries(model.services).some(([name, service]) => {
    const { environment = {} } = service
    if (value === '' && needsNoPassword(service)) return false
    const isPassed = passed.includes(name)
    const received = Object.keys(environment).filter(
      (key) => hasMarker(environment[key]) || (isPassed && names.includes(key)),
    )
    const script = commandWords(service).join(' ')
    const mayBeServer = servers.length === 0 || servers.includes(name)
    if (mayBeServer && received.some((key) => SERVER_PASSWORD.test(key))) return true
    const isToldOnPurpose = hasMarker([environment, script]) || received.some((key) => script.includes(key))
    const hasOwnPassword = Object.keys(environment).some((key) => SERVER_PASSWORD.test(key))
    return (
      servers.includes(name) && (isToldOnPurpose || (kind === 'database' && received.length > 0 && !hasOwnPassword))
    )
  })
}

function needsNoPassword({ environment = {} }: Service): boolean {
  return Object.entries(environment).some(
    ([key, value]) => (/ALLOW_EMPTY/.test(key) && Boolean(value)) || (key.endsWith('AUTH_METHOD') && value === 'trust'),
  )
}

/** The names of the project and of its services, and a prefix that many of the file's keys have. */
function ownWordsOf({ dir, model }: Survey, keys: EnvKey[]): Set<string> {
  const images = Object.values(model.services).map(({ image = '' }) => image.replace(/.*\/|[:@].*/g, ''))
  const prefixes = [...groupBy(keys, ({ key }) => wordsOf(key)[0] ?? '')].flatMap(([word, group]) =>
    group.length >= 5 && group.length * 3 >= keys.length ? [word] : [],
  )
  return new Set([
    ...[basename(dir), model.name, ...Object.keys(model.services), ...images].flatMap(wordsOf),
    ...prefixes,
  ])
}

/** An example may hold tokens that are valid only with its own secret. */
function isSignedWith(token: string, secret: string): boolean {
  const [, signed, signature] = /^(eyJ[\w-]+\.[\w-]+)\.([\w-]+)$/.exec(token) ?? []
  if (!signed || !secret) return false
  return ['sha256', 'sha384', 'sha512'].some(
    (hash) => createHmac(hash, secret).update(signed).digest('base64url') === signature,
  )
}
