import { readFileSync, statSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import querystring from 'node:querystring'
import { readEnvFiles } from '../../compose/env-file.js'
import { composeSettings, envFiles } from '../../compose/files.js'
import { type Model, mountedHostPaths, type Service } from '../../compose/model.js'
import { unique } from '../../lib/lists.js'
import { escapeRegExp, holdsSecret, linesOf } from '../../lib/text.js'
import { generatedKeysOf, type InitArtifact } from '../../plugins/artifact-schema.js'
import { generatedValues } from '../artifacts/generated-keys.js'
import { generatedSecretFiles } from '../artifacts/kinds.js'
import type { Site } from '../site.js'

/** A shorter secret is masked only where it is a whole word. */
const SHORTEST_PART = 4
const LARGEST_FILE = 64 * 1024
const NOT_SECRET = /^(true|false|yes|no|on|off|null|none|\d{1,3}|.|\W{2,3})$/i
const URL_PASSWORD = /(?<=:\/\/[^\s:/@]*:)[^\s/]+(?=@)/g

type Variable = [name: string, value: string | null | undefined]
type Span = [start: number, end: number]

/**
 * Returns a function that masks the site's secrets in a text, since services do log their passwords. The names of
 * services and containers stay, even when the password is "postgres".
 */
export function secretMask(site: Site, model: Model): (text: string) => string {
  const secrets = unique(secretValues(site, model).flatMap(linesOf).flatMap(spellingsOf)).filter(
    (secret) => !NOT_SECRET.test(secret),
  )
  const names = namePatterns(model)
  return (text) => {
    const found = secrets.flatMap((secret) => occurrencesOf(text, secret))
    const kept = found.length === 0 ? [] : names.flatMap((name) => spansOf(text, name))
    const isName = ([start, end]: Span): boolean =>
      kept.some(([from, to]) => from <= start && end <= to) && !followsSecretName(text, start)
    return hide(text, [...found.filter((span) => !isName(span)), ...spansOf(text, URL_PASSWORD)])
  }
}

function secretValues({ checkout, definition }: Site, model: Model): string[] {
  const services = Object.values(model.services)
  const sources = Object.values(model.secrets ?? {})
  const artifacts = (definition.init_artifacts ?? []).map((each) => ({
    ...each,
    file: resolve(checkout.dir, each.path),
  }))
  const secretFiles = [
    ...sources.flatMap(({ file }) => file ?? []),
    ...generatedSecretFiles(checkout.dir, definition.init_artifacts),
  ]
  // A service may read an env file by itself, and then sees values that the shell overrides for Compose.
  const otherFiles = [...artifacts.map(({ file }) => file), ...mountedHostPaths(model)]
  const variableFiles = [...envFiles(checkout), ...secretFiles, ...otherFiles.filter(isEnvFile)]
  const settings = composeSettings(checkout)
  const variables: Variable[] = [
    ...Object.entries(settings),
    ...unique(variableFiles).flatMap((file) =>
      readIfAllowed(file) ? Object.entries(readEnvFiles([file], checkout.env)) : [],
    ),
    ...services.flatMap(variablesOf),
  ]
  const contents = [
    ...secretFiles.map(readIfAllowed),
    ...sources.map(({ environment = '' }) => settings[environment] ?? ''),
  ]
  return [
    ...contents,
    ...artifacts.flatMap(generatedSecrets),
    ...variables.flatMap(([name, value]) => (value && holdsSecret(name) ? [value] : [])),
    ...[...contents, ...variables.map(([, value]) => value ?? '')].flatMap(urlPasswordsIn),
  ]
}

/** A generated key is a secret whatever its name, and a service may log it without its prefix. */
function generatedSecrets(artifact: InitArtifact & { file: string }): string[] {
  const values = generatedValues(artifact, Buffer.from(artifact.generate ? readIfAllowed(artifact.file) : ''))
  return generatedKeysOf(artifact).flatMap(({ key, prefix = '' }) => {
    const value = values.get(key) ?? ''
    return [value, value.replace(prefix, '')]
  })
}

/** Options count too: the variable behind `--requirepass X` may be in the env file of an included project. */
function variablesOf({ environment, build, entrypoint, command, healthcheck }: Service): Variable[] {
  const options = [entrypoint ?? [], command ?? [], healthcheck?.test ?? []].flatMap((words) => [
    ...words.join(' ').matchAll(/(?<!\S)--([\w.-]*(?:pass|password|secret|token))[= ]["']?([^\s"'$/-][^\s"']*)/g),
  ])
  return [
    ...Object.entries(environment ?? {}),
    ...Object.entries(build?.args ?? {}),
    ...options
      .filter(([, name = '']) => !/^(no|skip|ask|allow)-/.test(name))
      .map(([, name = '', value]): Variable => [name, value]),
  ]
}

function isEnvFile(file: string): boolean {
  return /(^|\.)env($|\.)/.test(basename(file))
}

function urlPasswordsIn(text: string): string[] {
  return (text.match(URL_PASSWORD) ?? []).flatMap((password) => [password, querystring.unescape(password)])
}

/** As it is, and as it looks inside JSON or a URL. */
function spellingsOf(line: string): string[] {
  const secret = line.trim()
  return [secret, JSON.stringify(secret).slice(1, -1), querystring.escape(secret)]
}

function namePatterns({ name: project, services }: Model): RegExp[] {
  return Object.entries(services)
    .flatMap(([name, service]) => [
      escapeRegExp(name),
      `${escapeRegExp(project)}[-_]${escapeRegExp(name)}(?:[-_](?:\\d+|run[-_]\\w+))?`,
      ...('container_name' in service ? [escapeRegExp(String(service.container_name))] : []),
    ])
    .map((pattern) => new RegExp(wholeWord(pattern), 'g'))
}

/** In "PASSWORD=postgres", that word is no service's name. */
function followsSecretName(text: string, index: number): boolean {
  return holdsSecret(/(\w+)=["']?$/.exec(text.slice(Math.max(0, index - 64), index))?.[1] ?? '')
}

/** Secrets that overlap become one mask, so that no part of either is left. */
function hide(text: string, spans: Span[]): string {
  let masked = ''
  let position = 0
  for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
    if (start >= position) masked += `${text.slice(position, start)}***`
    position = Math.max(position, end)
  }
  return masked + text.slice(position)
}

function occurrencesOf(text: string, secret: string): Span[] {
  if (secret.length < SHORTEST_PART) return spansOf(text, new RegExp(wholeWord(escapeRegExp(secret)), 'g'))
  const spans: Span[] = []
  for (let at = text.indexOf(secret); at !== -1; at = text.indexOf(secret, at + 1)) spans.push([at, at + secret.length])
  return spans
}

function spansOf(text: string, pattern: RegExp): Span[] {
  return [...text.matchAll(pattern)].map((match) => [match.index, match.index + match[0].length])
}

function wholeWord(pattern: string): string {
  return `(?<![A-Za-z0-9])${pattern}(?![A-Za-z0-9])`
}

function readIfAllowed(file: string): string {
  try {
    const stats = statSync(file)
    return stats.isFile() && stats.size <= LARGEST_FILE ? readFileSync(file, 'utf8') : ''
  } catch {
    return ''
  }
}
