import { join } from 'node:path'
import { hostMounts, selectedPart } from '../../compose/model.js'
import { externalsOf } from '../../inspect/externals.js'
import { isUnresolved } from '../../inspect/finding.js'
import { type FirstRunCall, firstRunCalls, neededCalls, sitectlText } from '../../inspect/first-run.js'
import { callsFor, readGuides } from '../../inspect/guides.js'
import { isWithin } from '../../lib/files.js'
import { abridge, commandText } from '../../lib/text.js'
import type { InitArtifact } from '../../plugins/artifact-schema.js'
import { isLikelyJob } from './guesses.js'
import type { Survey, UsedFile } from './survey.js'

/** The commands that a new site needs, as far as the project itself shows them. */
export interface SetUp {
  init: string[]
  firstStart: string[]
  readyMessage: string | undefined
  /** The missing files that `init` is expected to make. They are not declared: were that wrong, clean would delete the user's. */
  makes: UsedFile[]
  notes: string[]
}

/** Such a command gets no terminal and no input, so a question ends it instead of holding up the start. */
const UNATTENDED = '</dev/null'

export function proposeSetUp(survey: Survey, artifacts: InitArtifact[], missing: UsedFile[]): SetUp {
  const { dir, model, whole, preview } = survey
  const files = preview.project.files.loaded
  const guides = readGuides(dir, files)
  const documented = callsFor(guides, files).filter(({ primary, verb }) => primary && ['up', 'run'].includes(verb))
  const jobs = Object.entries(whole.services)
    .filter(
      ([name, service]) =>
        !Object.hasOwn(model.services, name) && isLikelyJob(name, service) && !/seed|fixture/.test(name),
    )
    .map(([name]) => {
      // The instructions wait for it to end, so it does.
      const at = documented.findIndex(
        ({ words, flags }) => words.join() === name && !flags.some((flag) => /^-(d|-detach)$/.test(flag)),
      )
      const comesFirst = !documented.slice(0, at).some(({ verb, words }) => verb === 'up' && words.length === 0)
      const makes = writtenBy(survey, name, missing)
      const isNeeded = makes.length > 0 || at !== -1
      return { name, makes, isNeeded, isEarly: makes.length > 0 || (comesFirst && mayBlockHealth(survey, name)) }
    })
  const run = ({ name }: { name: string }): string =>
    `${commandText(['docker', 'compose', 'run', '--rm', '-T', name])} ${UNATTENDED}`
  const needed = jobs.filter(({ isNeeded }) => isNeeded)
  const makes = needed.flatMap((job) => job.makes)

  const calls = firstRunCalls(guides, files, model)
  const steps = neededCalls(calls, artifacts)
  const account = calls.find(({ kind }) => kind === 'account')
  const unsure = jobs.filter(({ isNeeded }) => !isNeeded).map(({ name }) => name)
  return {
    init: [...externalCommands(survey), ...needed.filter(({ isEarly }) => isEarly).map(run)],
    firstStart: [
      ...needed.filter(({ isEarly }) => !isEarly).map(run),
      // A later step may rest on one that is left to the user.
      ...(steps.every(isSafeToRun) ? steps.map(unattended) : []),
    ],
    readyMessage: account && `To create the first account: ${sitectlText(account)}`,
    makes,
    notes:
      unsure.length > 0
        ? [`If ${abridge(unsure)} must run once, add to first_start: docker compose run --rm ${unsure[0]}`]
        : [],
  }
}

/** A missing .env of which the Compose files need nothing but the user's id. The user's own is never touched. */
export function uidFileCommand({ preview, variablesFile }: Survey, { path }: UsedFile): string | undefined {
  const users = Object.values(preview.raw?.services ?? {}).map(({ user }) => String(user))
  const [name] = users.flatMap((user) => /^\$\{?(\w*UID)\b/.exec(user)?.[1] ?? [])
  if (!name || path !== variablesFile || preview.unset.length > 0) return undefined
  const file = commandText([path])
  return `test -e ${file} || echo "${name}=$(id -u)" > ${file}`
}

function externalCommands({ model }: Survey): string[] {
  return externalsOf(model)
    .filter(({ name }) => !isUnresolved(name) && /^\w[\w.-]+$/.test(name))
    .map(({ kind, name }) => {
      const create = `docker ${kind} create ${name}`
      return kind === 'volume' ? create : `docker network inspect ${name} >/dev/null 2>&1 || ${create}`
    })
}

/** A mount of the whole checkout says nothing of what the service writes. */
function writtenBy({ dir, whole }: Survey, name: string, missing: UsedFile[]): UsedFile[] {
  const mounts = hostMounts(whole, whole.services[name] ?? {}).filter(
    ({ path, readOnly }) => !readOnly && !isWithin(path, dir),
  )
  return missing.filter((file) =>
    mounts.some(({ path }) => path !== join(dir, file.path) && isWithin(path, join(dir, file.path))),
  )
}

/** first_start waits for a healthy site, which may never come before the job has run. */
function mayBlockHealth({ model, whole }: Survey, name: string): boolean {
  const own = selectedPart(whole, [name]).services
  return Object.entries(model.services).some(([other, { healthcheck }]) => healthcheck && !Object.hasOwn(own, other))
}

function isSafeToRun({ kind, primary, command, flags }: FirstRunCall): boolean {
  const hasPlainFlags = flags.every((flag) => /^(--rm|-[itT]+)$/.test(flag))
  return kind === 'routine' && primary && hasPlainFlags && command.every((word) => /^[\w./:=-]+$/.test(word))
}

function unattended({ verb, service, command }: FirstRunCall): string {
  return ['docker compose', verb === 'run' ? 'run --rm' : verb, '-T', service, ...command, UNATTENDED].join(' ')
}
