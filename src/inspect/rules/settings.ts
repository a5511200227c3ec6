import { resolve } from 'node:path'
import { envFiles } from '../../compose/files.js'
import { type Model, mountedHostPaths } from '../../compose/model.js'
import { openProject } from '../../compose/project.js'
import { isWithin, shortPath, statIfPresent } from '../../lib/files.js'
import { groupBy, unique, uniqueBy } from '../../lib/lists.js'
import { abridge, holdsSecret } from '../../lib/text.js'
import { generatedKeysOf } from '../../plugins/artifact-schema.js'
import { databasesOf } from '../../site/data/databases.js'
import type { Site } from '../../site/site.js'
import {
  type EnvKey,
  envKeysIn,
  isOptional,
  isOutsideName,
  isPlaceholder,
  serverKindOf,
  serversOf,
} from '../env-keys.js'
import { NEEDED_STEP, type RuleResult, type Subject } from '../finding.js'
import { activeEnvFiles, type Preview } from '../preview.js'
import { readSmallText } from '../small-text.js'

/** An env file that is copied from an example. Until it exists, the example is read. */
interface CopiedSettings {
  path: string
  placeOf: (key: EnvKey) => string
  /** Those that are not generated, and that reach a service. */
  keys: EnvKey[]
}

const REQUIRED_PASSWORD = /^(POSTGRES_PASSWORD|(MYSQL|MARIADB)_ROOT_PASSWORD|(MSSQL_)?SA_PASSWORD)$/
const OTHER_WAY_IN = /ALLOW_EMPTY_\w*PASSWORD|RANDOM_ROOT_PASSWORD|HOST_AUTH_METHOD|PASSWORD_(FILE|HASH)$/
const LOCAL_ADDRESS = /^(\w[\w+:]*:\/\/([^@/]*@)?)?(localhost|127\.0\.0\.1)([:/]|$)|^\/(var\/)?run\//
const OWN_ADDRESS = /(^|_)(DOMAIN|HOSTNAME|(BASE|APP|SITE|PUBLIC|ROOT|EXTERNAL)_URL)$/
const ENV_NAME = /(^|[./])env\b/
const MOST_NEEDED = 8

export function requiredVariable({ unset }: Preview, { checkout, definition }: Site): RuleResult[] {
  const paths = envFiles(checkout).map((file) => shortPath(checkout.dir, file))
  const isUsed = (path: string): boolean =>
    Boolean(statIfPresent(resolve(checkout.dir, path)) || definition.init_artifacts?.some((each) => each.path === path))
  return unset.map(({ name, keys }) => ({
    severity: 'error',
    rule: 'compose-invalid',
    at: keys,
    message: `The Compose files require the variable ${name}, which has no value.`,
    fix: `Set it in ${paths.findLast(isUsed) ?? paths[0]}.`,
  }))
}

export function missingValue(subject: Subject): RuleResult[] {
  const typed = JSON.stringify(subject.preview.raw ?? {})
  const hasDefault = ({ key, value }: EnvKey): boolean =>
    value === '' && ['-', ':-'].some((mark) => typed.includes(`\${${key}${mark}`))
  const isReported = ({ key }: EnvKey): boolean => subject.preview.unset.some(({ name }) => name === key)
  return copiedSettings(subject).flatMap(({ path, placeOf, keys }): RuleResult[] => {
    const lacking = keys.filter((each) => needsValue(each, keys) && !isOptional(each))
    const open = lacking.filter((each) => !hasDefault(each) && !isReported(each))
    // So many blanks are a list of all that the application can connect to.
    const isList = open.filter(({ value }) => value === '').length > MOST_NEEDED
    const wanted = open.filter(({ value, comment }) => !isList || value !== '' || /\brequired\b/i.test(comment))
    const [first] = wanted
    if (!first) return []
    const commands = unique(wanted.flatMap(({ comment }) => /generate\b.*`([^`]+)`/i.exec(comment)?.[1] ?? []))
    const hint = commands.length > 0 ? ` The file's comments name: ${commands.join('; ')}` : ''
    return [
      {
        ...NEEDED_STEP,
        rule: 'missing-value',
        place: placeOf(first),
        message: `Only you can supply ${abridge(namesOf(wanted), 12)} in ${path}.`,
        fix: `Set what the site needs, and delete the other lines from ${path}.${hint}`,
      },
    ]
  })
}

/** `generate` works only on env files. */
export function placeholderInCopy({ site: { checkout, definition } }: Subject): RuleResult[] {
  return (definition.init_artifacts ?? []).flatMap(({ path, copy_from }): RuleResult[] => {
    if (!copy_from || ENV_NAME.test(path)) return []
    const source = statIfPresent(resolve(checkout.dir, path))?.size ? path : copy_from
    const lines = readSmallText(resolve(checkout.dir, source)).split('\n')
    const names = lines.map((line) => /^\s*([\w.-]+)\s*[:=]\W*change.?me\W*$/i.exec(line)?.[1] ?? '')
    const found = names.filter((name) => holdsSecret(name))
    if (found.length === 0) return []
    return [
      {
        ...NEEDED_STEP,
        rule: 'missing-value',
        place: `${source}:${names.indexOf(found[0] ?? '') + 1}`,
        message: `${path} has a placeholder for ${abridge(unique(found))}.`,
        fix: 'Put a value of your own there.',
      },
    ]
  })
}

export function blankDatabasePassword({ site, model, preview }: Subject): RuleResult[] {
  const generated = namesOf((site.definition.init_artifacts ?? []).flatMap(generatedKeysOf))
  return [...databasesOf(model)].flatMap(([name, { environment = {} }]): RuleResult[] => {
    const given = Object.keys(environment).filter((key) => environment[key] || generated.includes(key))
    const blank = Object.keys(environment).find((key) => REQUIRED_PASSWORD.test(key) && !given.includes(key))
    if (!blank || given.some((key) => REQUIRED_PASSWORD.test(key) || OTHER_WAY_IN.test(key))) return []
    const variable = /^\$\{?(\w+)/.exec(preview.raw?.services[name]?.environment?.[blank] ?? '')?.[1] ?? blank
    return [
      {
        ...NEEDED_STEP,
        rule: 'blank-password',
        at: ['services', name, 'environment', blank],
        message: `${name} gets a blank ${blank}, and a new database does not start without one.`,
        fix: `Set ${variable} in the env file, or list it under generate.`,
      },
    ]
  })
}

/** A shell takes the quotes off a default, and Compose does not. */
export function quotedDefault(subject: Subject): RuleResult[] {
  return copiedSettings(subject).flatMap(({ path, placeOf, keys }): RuleResult[] => {
    const quoted = keys.filter(({ written, value }) => /^\$\{\w+:?-(["']).*\1\}$/.test(written) && /^["']/.test(value))
    const [first] = quoted
    if (!first) return []
    return [
      {
        ...NEEDED_STEP,
        rule: 'env-template',
        place: placeOf(first),
        message: `In ${path}, Compose keeps the quotes around the defaults of ${abridge(namesOf(quoted))}: the file is written for a shell.`,
        fix: `Remove those quotes, as in ${first.key}=\${${first.key}:-value}`,
      },
    ]
  })
}

/** Examples are often written for running the application outside a container. */
export function localAddress(subject: Subject): RuleResult[] {
  const { model } = subject
  return copiedSettings(subject).flatMap(({ path, placeOf, keys }) => {
    const wrong = keys.flatMap((each) => {
      const kind = serverKindOf(each.key)
      if (!kind || !/_(HOST|URL|URI)$/.test(each.key) || !LOCAL_ADDRESS.test(each.value)) return []
      const servers = serversOf(model, kind)
      const isWrong = reachesOnlyItself(model, servers, each) && (servers.length > 0 || each.enabled)
      return isWrong ? [{ ...each, server: servers[0] }] : []
    })
    return [...groupBy(wrong, ({ server }) => server)].map(
      ([server, group]): RuleResult => ({
        ...NEEDED_STEP,
        rule: 'local-address',
        place: group[0] && placeOf(group[0]),
        message: `${namesOf(group).join(', ')} in ${path} leads to the container itself${server ? `, and not to the service ${server}` : ', which has no such server'}.`,
        fix: server ? `Use the host name ${server}.` : "Give the server's address, or turn that feature off.",
      }),
    )
  })
}

function needsValue({ key, value }: EnvKey, all: EnvKey[]): boolean {
  if (OWN_ADDRESS.test(key) && !isOutsideName(key)) return /(^|[./])example\.(com|org|net)\b|your.?domain/.test(value)
  if (!holdsSecret(key) && !key.endsWith('CLIENT_ID')) return false
  // A server of the site's own may well have no password.
  if (value === '') return serverKindOf(key) === undefined && !/(^|_)AUTH_(?!.*(SECRET|KEY|TOKEN|PASS))/.test(key)
  const id = all.find((each) => each.key !== key && each.key === key.replace(/CLIENT_SECRET$/, 'CLIENT_ID'))
  return isOutsideName(key) && isPlaceholder(id?.value ?? value)
}

/** Not so if a service sets another value, shares a network with others, or mounts the socket. */
function reachesOnlyItself({ services }: Model, servers: string[], { key, value }: EnvKey): boolean {
  const clients = Object.entries(services).flatMap(([name, service]) => (servers.includes(name) ? [] : [service]))
  const setters = clients.filter(({ environment = {} }) => key in environment)
  return (setters.length > 0 ? setters : clients).some(
    ({ environment = {}, network_mode, volumes = [] }) =>
      (environment[key] ?? value) === value && !network_mode && !volumes.some(({ target }) => value.startsWith(target)),
  )
}

function copiedSettings({ site: { checkout, definition }, model, preview }: Subject): CopiedSettings[] {
  const { dir } = checkout
  const { envFiles } = openProject(checkout)
  const typed = JSON.stringify(preview.raw ?? {})
  const mounts = mountedHostPaths(model)
  const copies = (definition.init_artifacts ?? []).flatMap((artifact): CopiedSettings[] => {
    const file = resolve(dir, artifact.path)
    const isPassed = activeEnvFiles(preview, model).some((each) => each.file === file)
    if (!artifact.copy_from || !(isPassed || envFiles.includes(file) || ENV_NAME.test(artifact.path))) return []
    const source = statIfPresent(file)?.size ? file : resolve(dir, artifact.copy_from)
    const isReadWhole = isPassed || !preview.raw || mounts.some((path) => isWithin(path, file))
    const isUsed = (key: string): boolean =>
      isReadWhole || typed.includes(`"${key}":null`) || [`$${key}`, `\${${key}`].some((use) => typed.includes(use))
    const given = namesOf([...generatedKeysOf(artifact), ...(definition.options ?? [])])
    const keys = envKeysIn(source).filter(({ key }) => isUsed(key) && !given.includes(key))
    return [{ path: artifact.path, keys, placeOf: ({ line }) => `${shortPath(dir, source)}:${line}` }]
  })
  return uniqueBy(copies, ({ path }) => path)
}

function namesOf(keys: { key: string }[]): string[] {
  return keys.map(({ key }) => key)
}
