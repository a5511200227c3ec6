import { basename, dirname, extname, join } from 'node:path'
import { commandWords, type Service } from '../../compose/model.js'
import { isOutsideName, wordsOf } from '../../inspect/env-keys.js'

const EXAMPLE_WORDS = ['example', 'sample', 'dist', 'template', 'default']
const EXAMPLE_PART = new RegExp(`[._-](${EXAMPLE_WORDS.join('|')})(?=\\.[^.]+$|$)`)

const PASSWORD_WORDS = /^(\w*(password|passwd)|pass|pwd?|passphrase|salt|secret|pepper)$/
/** Made elsewhere, or in a format of their own. */
const NOT_OURS_WORDS =
  /^(\w*(key|token)s?|certs?|certificate|crt|pem|ca|tls|ssl|ssh|pgp|gpg|p12|pfx|jks|json|ya?ml|hash(ed)?|htpasswd|pgpass|proxy)$/

const JOB_WORDS =
  /^(init|initiali[sz]er?|initdb|migrate|migrations?|migrator|seed(er|s)?|setup|bootstrap|install(er)?|configurator|provision|fixtures?|create\w*|chown|permissions)$/
const LONG_RUNNING_WORDS = /^(server|worker|web|api|ui|app|proxy|daemon|watch(er)?)$/
const ENDLESS = /\bsleep (infinity|\d{3,}|\d+[hd])|\btail -[fF]|\bwhile (true|:|sleep)|\b(watch|serve|httpd)\b/

/** One example may serve for any env file, but not for several. */
export const SHARED_EXAMPLES = ['example.env', 'sample.env', 'template.env']

/** The names under which projects ship an example of a file, the most specific first. */
export function exampleNamesFor(name: string): string[] {
  const extension = extname(name)
  const stem = name.slice(0, name.length - extension.length)
  const own = EXAMPLE_WORDS.flatMap((word) => [
    ...['.', '-', '_'].map((mark) => name + mark + word),
    ...(extension ? [`${stem}.${word}${extension}`, `${stem}-${word}${extension}`] : []),
    ...(name.startsWith('.') ? [`${name.slice(1)}.${word}`, `${name.slice(1)}-${word}`, `.${word}${name}`] : []),
  ])
  const shared = name.endsWith('.env') ? SHARED_EXAMPLES : []
  return [...own, ...shared].filter((each) => each !== name)
}

/** The file of which this one may be an example. */
export function originalOf(example: string): string | undefined {
  const name = basename(example).replace(EXAMPLE_PART, '')
  return name && name !== basename(example) ? join(dirname(example), name) : undefined
}

/** Whether any random value will do for a secret of these names (the Compose key and the file's name). */
export function isPasswordLike(...names: string[]): boolean {
  const name = names.join(' ')
  // A hash salt is a salt; a password hash is not a password.
  const words = wordsOf(name).filter((word, index, all) => !(word === 'hash' && all[index + 1] === 'salt'))
  const isOurs = !words.some((word) => NOT_OURS_WORDS.test(word)) && !isOutsideName(name)
  return isOurs && words.some((word) => PASSWORD_WORDS.test(word))
}

export function isUidMarker(fileName: string): boolean {
  return /^(host[_-]?)?uid$/i.test(fileName)
}

/** The names that the key of a web server's certificate may have. None for an authority's or a client's. */
export function keyNamesFor(certificate: string): string[] {
  const [, stem] = /^(.+)\.(crt|cert|pem)$/.exec(certificate) ?? []
  if (!stem || isOutsideName(stem) || /ca\b|\bca|root|key|jwt|pub|priv|dh|^chain|sign/i.test(stem.replace(/_/g, ' ')))
    return []
  const general = /^(cert(ificate)?|fullchain)$/.test(stem) ? ['key.pem', 'privkey.pem', 'private.key'] : []
  return [
    `${stem}.key`,
    `${stem}-key.pem`,
    `${stem}.key.pem`,
    `${stem.replace(/cert$/, 'key')}.pem`,
    ...general,
  ].filter((name) => name !== certificate)
}

/** Nothing in the Compose file says that it is meant to keep running. */
export function canExit({ restart = 'no', deploy, ports, healthcheck }: Service): boolean {
  const policy = deploy?.restart_policy as { condition?: string } | undefined
  const restarts =
    !/^(no|false|on-failure)/.test(restart) || (policy !== undefined && (policy.condition ?? 'any') === 'any')
  return !restarts && !ports?.length && !(healthcheck?.test && healthcheck.test[0] !== 'NONE' && !healthcheck.disable)
}

/** Its name tells of a job, and nothing says that it keeps running. */
export function isLikelyJob(name: string, service: Service): boolean {
  const words = wordsOf(name)
  const isNamed = words.some((word) => JOB_WORDS.test(word)) && !LONG_RUNNING_WORDS.test(words.at(-1) ?? '')
  return isNamed && canExit(service) && !ENDLESS.test(commandWords(service).join(' '))
}
