import { basename, dirname, join, posix, resolve } from 'node:path'
import { composeCalls } from '../../compose/calls.js'
import type { Model } from '../../compose/model.js'
import { isWithin, shortPath } from '../../lib/files.js'
import { unique, uniqueBy } from '../../lib/lists.js'
import { abridge, type Command, commandText, escapeRegExp } from '../../lib/text.js'
import type { CreateDefinition } from '../../plugins/schema.js'
import { findPortClashes, wantedPorts } from '../../site/clashes/ports.js'
import { oneShotsOf } from '../../site/health/health.js'
import { readRecord } from '../../state/record.js'
import { type ComposeCandidate, findComposeCandidates } from '../compose-candidates.js'
import { type ServerKind, serverKindOf, serversOf } from '../env-keys.js'
import { NEEDED_STEP, type RuleResult, type Subject } from '../finding.js'
import { firstRunCalls, MIGRATES, migratesItself, neededCalls, sitectlText } from '../first-run.js'
import { callsFor, commandsInHeader, type GuideLine, readGuides } from '../guides.js'
import { readSmallText } from '../small-text.js'

const SETUP_NAME =
  /^(setup|install|init(iali[sz]e)?|bootstrap|prepare|configure|gen(erate)?)([-_.]|$)|[-_](setup|init)(\.|$)/i

/** What the project's instructions do on a new site, and the definition does not. Once it has started, that is past. */
export function setupStep(subject: Subject): RuleResult[] {
  const { site, model, whole, preview } = subject
  const { dir } = site.checkout
  const record = readRecord(dir)
  if (record !== 'damaged' && record?.lastStart) return []
  const files = preview.project.files.loaded
  const guides = readGuides(dir, files)
  const done = commandsOf(site.definition).map(commandText).join('\n')
  const artifacts = site.definition.init_artifacts ?? []
  const step = ({ file, line }: Pick<GuideLine, 'file' | 'line'>, message: string, fix: string): RuleResult => ({
    ...NEEDED_STEP,
    rule: 'setup-step',
    place: `${file}:${line}`,
    message: `${file} ${message}`,
    fix,
  })

  const scripts = uniqueBy(guides, ({ text }) => text).filter((each) => {
    const script = each.primary && !done.includes(each.text) && setupScript(dir, each)
    return script && !runsSameJob(script, site.definition)
  })
  const migrations = guides.filter(
    (each) =>
      each.primary &&
      MIGRATES.test(each.text) &&
      wrapsDocker(dir, each) &&
      !migratesItself(model) &&
      !MIGRATES.test(done),
  )
  const isDocumented =
    scripts.length > 0 || callsFor(guides, files).some(({ primary, verb }) => primary && verb === 'up')
  const installers = isDocumented
    ? []
    : installersBeside(files[0] ?? dir, site.definition).map((file) => shortPath(dir, file))
  const wizards = artifacts
    .flatMap(({ copy_from }) => (copy_from ? commandsInHeader(dir, resolve(dir, copy_from)) : []))
    .filter(({ text }) => /^\S+ .*\b(setup|install|init)$/.test(text) && !done.includes(text))
  const jobs = callsFor(guides, files).filter(({ primary, verb, words: [name = '', ...rest] }) => {
    const isInactive = Object.hasOwn(whole.services, name) && !Object.hasOwn(model.services, name)
    const isJob = primary && ['up', 'run'].includes(verb) && rest.length === 0 && isInactive && SETUP_NAME.test(name)
    return isJob && !jobsOf(site.definition).includes(name)
  })
  const calls = neededCalls(firstRunCalls(guides, files, model), artifacts).filter(
    ({ command }) => !done.includes(command.join(' ')),
  )
  return [
    ...scripts.map((each) =>
      step(
        each,
        `sets the site up with "${each.text}".`,
        'Read it. Run it yourself, or add it to docker_compose_init.',
      ),
    ),
    ...installers
      .filter((file) => !done.includes(file))
      .map((file) =>
        step(
          { file, line: 1 },
          'is an installer, which the project may need first.',
          'Read it. Run it yourself, or add it to docker_compose_init.',
        ),
      ),
    ...migrations
      .slice(0, 1)
      .map((each) =>
        step(each, `sets the database up with "${each.text}".`, 'Run it after the start, or add it to first_start.'),
      ),
    ...wizards.map((each) =>
      step(each, `names the set-up command "${each.text}".`, "Run it in the application's service."),
    ),
    ...jobs.map((each) =>
      step(
        each,
        `runs the service ${each.words[0]} once.`,
        `Add to first_start: docker compose run --rm ${each.words[0]}`,
      ),
    ),
    ...calls.map((each) =>
      step(
        each,
        'has a command for a new site.',
        `Add it to first_start, or run it after the start: ${sitectlText(each)}`,
      ),
    ),
  ]
}

/** Some projects keep their database, or their ports, in files that the user adds. */
export function incompleteStack({ site, model, preview }: Subject): RuleResult[] {
  const { dir } = site.checkout
  const blank = Object.values(model.services).flatMap(({ environment = {} }) =>
    Object.keys(environment).filter(
      (key) => environment[key] === '' && /_(HOST|URL|URI)$|^REDIS_(CACHE|QUEUE)$/.test(key),
    ),
  )
  const kinds = unique(blank.flatMap((key) => serverKindOf(key) ?? [])).filter((kind) => !serversOf(model, kind)[0])
  const lacksDatabase = kinds.includes('database')
  const lacksPort = Object.values(model.services).every(({ ports, network_mode }) => !ports?.length && !network_mode)
  if (!lacksDatabase && !lacksPort) return []

  const loaded = preview.project.files.loaded
  const additions = findComposeCandidates(dir, 3).filter(
    (each) => !loaded.includes(join(dir, each.path)) && /\.ya?ml$/.test(each.path) && extendsModel(each, model),
  )
  const step = (message: string, found: ComposeCandidate[]): RuleResult[] => {
    const names = abridge(
      found.map(({ path }) => path).sort((a, b) => a.length - b.length),
      3,
    )
    const fix = `List the file that you want under compose_files, after ${shortPath(dir, loaded[0] ?? '')}: ${names}`
    return found.length > 0 ? [{ ...NEEDED_STEP, rule: 'incomplete-stack', message, fix }] : []
  }
  return [
    ...(lacksDatabase ? kinds : []).flatMap((kind) =>
      step(
        `No service is a ${kind} server, and nothing sets ${abridge(unique(blank.filter((key) => serverKindOf(key) === kind)))}.`,
        additions.filter((each) => hasServer(each, kind)),
      ),
    ),
    ...step(
      'No service publishes a port.',
      additions.filter(({ services }) => lacksPort && Object.values(services).some(({ publishes }) => publishes)),
    ),
  ]
}

/** A collection of services, of which each user starts a few. */
export function portUsedTwice({ site, model }: Subject): RuleResult[] {
  const clashes = findPortClashes(wantedPorts(model), [], oneShotsOf(model, site.definition.one_shots))
  const pairs = clashes.flatMap(({ wanted, holder }) =>
    holder.kind === 'service' && holder.service !== wanted.service
      ? [`${holder.service} and ${wanted.service} (${wanted.first})`]
      : [],
  )
  if (pairs.length === 0) return []
  return [
    {
      ...NEEDED_STEP,
      rule: 'port-used-twice',
      at: ['services', clashes[0]?.wanted.service ?? '', 'ports'],
      message: `These services publish the same port, so they are not meant to run together: ${abridge(unique(pairs), 3)}.`,
      fix: 'Start only those that you need: sitectl up SERVICE...',
    },
  ]
}

/** The text of the script or make target that a line runs, if its name tells of set-up. */
function setupScript(dir: string, { text, file }: GuideLine): string | undefined {
  const folder = dirname(join(dir, file))
  const read = (path: string): string =>
    isWithin(dir, resolve(folder, path)) ? readSmallText(resolve(folder, path)) : ''
  const [, target] = /^make ([\w-]+)$/.exec(text) ?? []
  if (target) {
    const recipe = new RegExp(`^${escapeRegExp(target)}:.*(\r?\n\t.*)*`, 'm').exec(read('Makefile'))?.[0]
    const called = [...(recipe ?? '').matchAll(/[\w./-]+\.sh\b/g)].map(([path]) => read(path))
    return recipe && SETUP_NAME.test(target) ? [recipe, ...called].join('\n') : undefined
  }
  const [, shell, path = ''] = /^(?:sudo )?((?:ba)?sh |python3? |source )?([\w./-]+)( |$)/.exec(text) ?? []
  const isRun = Boolean(shell) || path.includes('/')
  const script = isRun && SETUP_NAME.test(basename(path)) ? read(posix.normalize(path)) : ''
  return shell || script.startsWith('#!') ? script || undefined : undefined
}

/** A README may also tell how to run the application without containers. */
function wrapsDocker(dir: string, { text, file }: GuideLine): boolean {
  const script = text.startsWith('make ') ? 'Makefile' : /^\.\/\S+/.exec(text)?.[0]
  return script !== undefined && /docker/i.test(readSmallText(join(dir, dirname(file), script)))
}

/** For a project whose instructions are elsewhere. */
function installersBeside(composeFile: string, definition: CreateDefinition): string[] {
  return ['install.sh', 'setup.sh', 'bootstrap.sh', 'init.sh']
    .map((name) => join(dirname(composeFile), name))
    .filter((file) => {
      const script = readSmallText(file)
      return /docker|compose/i.test(script) && !runsSameJob(script, definition)
    })
}

/** A script that is a wrapper around a service which the definition runs too. */
function runsSameJob(script: string, definition: CreateDefinition): boolean {
  return composeCalls([script]).some(
    ({ verb, args }) => verb === 'run' && jobsOf(definition).includes(args.at(-1) ?? ''),
  )
}

function jobsOf(definition: CreateDefinition): string[] {
  return composeCalls(commandsOf(definition)).flatMap(({ args }) => args.filter((word) => /^\w/.test(word)).slice(0, 1))
}

function commandsOf({
  docker_compose_init = [],
  docker_compose_up = [],
  first_start = [],
}: CreateDefinition): Command[] {
  return [...docker_compose_init, ...docker_compose_up, ...first_start]
}

/** It changes one of the model's services, and so is no stack of its own. */
function extendsModel({ services }: ComposeCandidate, model: Model): boolean {
  return Object.entries(services).some(([name, { isWhole }]) => !isWhole && Object.hasOwn(model.services, name))
}

function hasServer({ services }: ComposeCandidate, kind: ServerKind): boolean {
  const whole = Object.entries(services).filter(([, { isWhole }]) => isWhole)
  return serversOf({ name: '', services: Object.fromEntries(whole) }, kind).length > 0
}
