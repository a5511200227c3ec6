import { handOver } from '../docker/pass-through.js'
import { messageOf, SitectlError } from '../lib/errors.js'
import { commandText } from '../lib/text.js'
import { composeVariables } from '../state/checkout.js'
import type { Context } from '../state/context-schema.js'

/** Runs Compose in a remote context's folder through the system's ssh. Resolves to the exit code. */
export async function composeOverSsh(context: Context, args: string[]): Promise<number> {
  const terminal = process.stdin.isTTY && process.stdout.isTTY
  const target = { dir: process.cwd(), env: process.env }
  return handOver(target, 'ssh', sshArguments(context, args, terminal)).catch((error: unknown) => {
    throw new SitectlError(`Cannot run ssh for the context "${context.name}".`, {
      code: 'SshMissing',
      details: [messageOf(error)],
      advice: ['Install the OpenSSH client.'],
    })
  })
}

function sshArguments(context: Context, args: string[], terminal: boolean): string[] {
  const option = (flag: string, value: string | number | undefined): string[] => (value ? [flag, String(value)] : [])
  const variables = Object.entries(composeVariables(context)).map(([name, value]) => `${name}=${value}`)
  // ssh starts in the home folder, so "~/site" is "./site", which needs no expansion.
  const dir = context['project-dir'].replace(/^~(\/|$)|^(?!\/)/, './')
  const script = `${commandText(['cd', dir])} && ${commandText(['exec', 'env', ...variables, 'docker', 'compose', ...args])}`
  return [
    terminal ? '-t' : '-T',
    ...option('-l', context['ssh-user']),
    ...option('-p', context['ssh-port']),
    ...option('-i', context['ssh-key']),
    '--',
    context['ssh-hostname'] ?? '',
    script,
  ]
}
