import type { Target } from '../docker/cli.js'
import { handOver, passToCompose } from '../docker/pass-through.js'
import { hasErrorCode, messageOf, SitectlError } from '../lib/errors.js'
import type { Command } from '../lib/text.js'
import type { SiteCommandDefinition } from '../plugins/command-schema.js'
import type { Reporter } from '../reconcile/run.js'
import type { Site } from '../site/site.js'
import { passThrough } from './pass-through.js'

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
  const { service = '', exec } = call.command
  const run = (target: Target, variables: Record<string, string>): Promise<number> =>
    exec
      ? passToCompose(target, [...execFlags(variables), '--', service, ...wordsOf(exec, call)])
      : runOnHost({ ...target, env: { ...target.env, ...variables } }, call)
  return passThrough(site.checkout, ['exec'], reporter, async (target) => run(target, {}))
}

/** Compose asks for a terminal when only the output is one, and then fails on piped input. */
function execFlags(variables: Record<string, string>): string[] {
  const settings = Object.entries(variables).flatMap(([name, value]) => ['-e', `${name}=${value}`])
  return ['exec', ...(process.stdin.isTTY && process.stdout.isTTY ? [] : ['-T']), ...settings]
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
