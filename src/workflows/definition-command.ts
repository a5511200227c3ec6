import { execArguments } from '../compose/exec-arguments.js'
import { openProject } from '../compose/project.js'
import type { Target } from '../docker/cli.js'
import { type Container, listContainers } from '../docker/containers.js'
import { withEngine } from '../docker/engine.js'
import { handOver, passToCompose } from '../docker/pass-through.js'
import { hasErrorCode, messageOf, SitectlError } from '../lib/errors.js'
import type { Command } from '../lib/text.js'
import type { SiteCommandDefinition } from '../plugins/command-schema.js'
import type { Reporter } from '../reconcile/run.js'
import { definitionEnv } from '../site/command-env.js'
import { identify } from '../site/identity/identify.js'
import { knownProject } from '../site/identity/known-project.js'
import { checkPluginDir } from '../site/plugin-dir.js'
import type { Site } from '../site/site.js'
import type { Checkout } from '../state/checkout.js'
import { passThrough } from './pass-through.js'

const NO_DAEMON = ['DockerMissing', 'DaemonUnreachable', 'DaemonPermissionDenied']

export interface Call {
  name: string
  command: SiteCommandDefinition
  args: string[]
}

export function commandNamed({ definition: { commands = {} } }: Site, name: string): SiteCommandDefinition | undefined {
  return Object.hasOwn(commands, name) ? commands[name] : undefined
}

/** Runs one of a definition's `commands`, after the checks of `compose exec`. Resolves to its exit code. */
export async function runDefinitionCommand(site: Site, call: Call, reporter: Reporter): Promise<number> {
  const { service = '', exec, run = [] } = call.command
  for (const warning of checkPluginDir(site, [exec ?? run])) reporter.warn(warning)
  const { target, containers } = await checkedProject(site.checkout, reporter).catch((error: unknown) => {
    // A linter or a set-up script needs no Docker, and with no daemon it can reach nobody's containers.
    if (exec || !hasErrorCode(error, ...NO_DAEMON)) throw error
    return { target: site.checkout, containers: [] }
  })
  const variables = definitionEnv(site, containers)
  if (!exec) return runOnHost({ ...target, env: { ...target.env, ...variables } }, call)
  return passToCompose(target, execArguments(service, wordsOf(exec, call), { terminal: true, variables }))
}

async function checkedProject(
  checkout: Checkout,
  reporter: Reporter,
): Promise<{ target: Target; containers: Container[] }> {
  const known = await knownProject(checkout)
  if (known) return { target: known, containers: known.containers }
  let target: Target = checkout
  await passThrough(checkout, ['exec'], reporter, async (checked) => {
    target = checked
    return 0
  })
  const { identity } = await identify(openProject(target), { provisional: true, allProfiles: true })
  return { target, containers: await withEngine(target, (engine) => listContainers(engine, identity.name)) }
}

function runOnHost(target: Target, call: Call): Promise<number> {
  const [program = '', ...args] = wordsOf(call.command.run ?? [], call)
  return handOver(target, program, args).catch((error: unknown) => {
    const isMissing = hasErrorCode(error, 'ENOENT')
    throw new SitectlError(`The command ${call.name} cannot start ${program}.`, {
      code: 'CommandFailed',
      details: [isMissing ? 'There is no such program.' : messageOf(error)],
      advice: [`Check "run" of commands.${call.name} in the definition. A path starts at ${target.dir}.`],
      exitCode: isMissing ? 127 : 126,
    })
  })
}

/** The arguments follow the command, unless it is a script that places "$@" itself. The shell never reads them. */
function wordsOf(command: Command, { name, args }: Call): string[] {
  if (typeof command !== 'string') return [...command, ...args]
  const appends = args.length > 0 && !/\$\{?@/.test(command)
  return ['sh', '-c', appends ? `${command.trimEnd()} "$@"` : command, name, ...args]
}
