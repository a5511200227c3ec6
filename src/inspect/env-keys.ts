import { assignmentsIn } from '../compose/env-file.js'
import type { Model } from '../compose/model.js'
import { readBytesOrEmpty } from '../lib/files.js'
import { uniqueBy } from '../lib/lists.js'
import { databasesOf } from '../site/data/databases.js'

/** A key of an env file, with what the file says about it. */
export interface EnvKey {
  key: string
  value: string
  written: string
  line: number
  /** The comment directly above it, and the one on its line. */
  comment: string
  /** The nearest comment in its paragraph, which may be about several keys. */
  heading: string
  /** Its paragraph turns something on, as in S3_ENABLED=true. */
  enabled: boolean
}

/** A kind of server that a project may run itself. */
export type ServerKind = keyof typeof SERVER_WORDS

const SERVER_WORDS = {
  database: /^(db|database|postgres(ql)?|pg(password)?|mysql|mariadb|mongo(db)?|(ms)?sql|clickhouse)$/,
  cache: /^(redis|valkey)$/,
  broker: /^(rabbit(mq)?|amqp)$/,
  search: /^(es|elastic(search)?|opensearch|meili(search)?|solr)$/,
  storage: /^minio$/,
}

const PLACEHOLDER =
  /change.?(me|this|it)|(to.?be|should.?be|please|must).?(chang|updat|replac)|replace|^(your|my|some|enter|insert|put|add|fill|generate)[-_ ]|^(your|my|some|super|top|very)?.?(secret|password|passwd|pass|key|token|salt)(.?(key|here|\d+))?$|[-_ ]here$|placeholder|insecure|not.?(so.?)?secret|^(example|sample|dummy|todo|fixme|tbd|foo|bar)\b|^[x*.?-]{3,}$|^<.*>$|^\{\{.*\}\}$|^\[.*\]$/i

/** Words that tell of something that somebody else issues or has to know. */
const OUTSIDE_WORDS =
  /^(api|oauth2?|oidc|saml|sso|ldap|client|consumer|webhook|licen[cs]e|dsn|registry|vpn|aws|s3|gcp|gcs|azure|google|github|gitlab|stripe|paypal|slack|twilio|sentry|cloudflare|(re|h)?captcha|facebook|twitter|discord|telegram|openai|anthropic)$/
const MAIL_WORDS = /^(smtp|imap|e?mail(er)?|relay|sendgrid|mailgun|postmark)$/
const OPTIONAL = /optional|to enable|if you|leave\b.*\b(blank|empty)|only (if|when|for|needed|required)|not required/i

/** Of a repeated key, the last. */
export function envKeysIn(file: string): EnvKey[] {
  const content = readBytesOrEmpty(file)
  const lines = content.toString().split(/\r?\n/)
  const keys = assignmentsIn(content).flatMap(({ key, value, written, line, end }): EnvKey[] => {
    if (value === undefined) return []
    const above = paragraphAbove(lines, line - 1)
    const heading = nearestComment(above)
    const [rest = ''] = content.toString('utf8', end, end + 500).split('\n')
    return [
      {
        key,
        value: written === '' ? '' : value,
        written,
        line,
        comment: [...(heading.at(-1) === above.at(-1) ? heading : []), rest].join('\n'),
        heading: heading.join('\n'),
        enabled: above.some((text) => /^\w+_ENABLED?=["']?(true|1|yes)\b/i.test(text)),
      },
    ]
  })
  return uniqueBy(keys.reverse(), ({ key }) => key).reverse()
}

export function isPlaceholder(value: string): boolean {
  return PLACEHOLDER.test(value)
}

export function isOutsideName(name: string): boolean {
  return wordsOf(name).some((word) => OUTSIDE_WORDS.test(word)) || isMailName(name)
}

function isMailName(name: string): boolean {
  return wordsOf(name).some((word) => MAIL_WORDS.test(word))
}

/** A local site starts without sending mail. */
export function isOptional({ key, comment, heading, enabled }: EnvKey): boolean {
  return isMailName(key) || (!enabled && OPTIONAL.test(`${heading}\n${comment}`))
}

/** The kind of server that a variable, a service or an image of this name has to do with. */
export function serverKindOf(name: string): ServerKind | undefined {
  const words = wordsOf(name)
  // REDIS_DB is about Redis.
  return (Object.keys(SERVER_WORDS) as ServerKind[]).findLast((kind) =>
    words.some((word) => SERVER_WORDS[kind].test(word)),
  )
}

export function serversOf(model: Model, kind: ServerKind): string[] {
  if (kind === 'database') return [...databasesOf(model).keys()]
  return Object.entries(model.services).flatMap(([name, { image = '' }]) =>
    serverKindOf(`${name} ${image.replace(/.*\//, '')}`) === kind ? [name] : [],
  )
}

export function wordsOf(name: string): string[] {
  return name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z0-9]+/)
    .filter(Boolean)
}

function paragraphAbove(lines: string[], index: number): string[] {
  let start = index
  while (start > 0 && lines[start - 1]?.trim()) start--
  return lines.slice(start, index)
}

function nearestComment(lines: string[]): string[] {
  const isComment = (line: string): boolean => line.trimStart().startsWith('#')
  const upToComment = lines.slice(0, lines.findLastIndex(isComment) + 1)
  return upToComment.slice(upToComment.findLastIndex((line) => !isComment(line)) + 1)
}
