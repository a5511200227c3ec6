import { extname } from 'node:path'
import type { Service } from '../../compose/model.js'

const EXAMPLE_WORDS = ['example', 'sample', 'dist', 'template', 'default']

const PASSWORD_WORDS = /^(\w*(password|passwd)|pass|pwd?|passphrase|salt|secret|pepper)$/
/** Made elsewhere, in a format of their own, or known to somebody else's service. */
const NOT_OURS_WORDS =
  /^(\w*(key|token)s?|certs?|certificate|crt|pem|ca|tls|ssl|ssh|pgp|gpg|p12|pfx|jks|json|ya?ml|hash(ed)?|htpasswd|pgpass|api|oauth2?|oidc|saml|ldap|client|webhook|licen[cs]e|smtp|imap|e?mail|relay|registry|proxy|vpn|aws|s3|gcp|gcs|azure|google|github|gitlab|stripe|paypal|slack|twilio|sendgrid|mailgun|sentry|cloudflare|(re|h)?captcha|facebook|twitter|discord)$/

const ONE_SHOT_WORDS =
  /^(init|initiali[sz]er?|initdb|migrate|migrations?|migrator|seed(er|s)?|setup|bootstrap|install(er)?|configurator|provision|fixtures?|create\w*|chown|permissions)$/
const LONG_RUNNING_WORDS = /^(server|worker|web|api|ui|app|proxy|daemon|watch(er)?)$/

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

/** Whether any random value will do for a secret of these names (the Compose key and the file's name). */
export function isPasswordLike(...names: string[]): boolean {
  // A hash salt is a salt; a password hash is not a password.
  const words = wordsOf(names.join(' ')).filter((word, index, all) => !(word === 'hash' && all[index + 1] === 'salt'))
  return words.some((word) => PASSWORD_WORDS.test(word)) && !words.some((word) => NOT_OURS_WORDS.test(word))
}

export function isUidMarker(fileName: string): boolean {
  return /^(host[_-]?)?uid$/i.test(fileName)
}

export function isLikelyOneShot(name: string, { restart = 'no', ports, healthcheck }: Service): boolean {
  const words = wordsOf(name)
  const staysUp =
    !/^(no|on-failure)/.test(restart) || Boolean(ports?.length) || Boolean(healthcheck?.test && !healthcheck.disable)
  return !staysUp && words.some((word) => ONE_SHOT_WORDS.test(word)) && !LONG_RUNNING_WORDS.test(words.at(-1) ?? '')
}

function wordsOf(name: string): string[] {
  return name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z0-9]+/)
}
