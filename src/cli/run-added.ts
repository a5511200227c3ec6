import { executableCandidate } from '../plugins/candidates.js'
import { PLUGIN_NAME } from '../plugins/schema.js'
import { commandNamed, runDefinitionCommand } from '../workflows/definition-command.js'
import type { TypedCommand } from './added-command.js'
import { chooseSite } from './choose-site.js'
import { Invocation } from './invocation.js'
import { announce } from './local-checkout.js'

/** The definition's command comes first. A Go plugin is last, as in every look-up of a plugin. */
export async function runAdded({ context, name, args }: TypedCommand): Promise<boolean> {
  // Its --json, like every argument, is the program's.
  const invocation = new Invocation(false)
  const run = async (program: () => Promise<number>): Promise<true> => {
    await invocation.run(async () => {
      process.exitCode = await program()
      return undefined
    })
    return true
  }
  const { choice, site } = await chooseSite(context)
  const command = site && commandNamed(site, name)
  if (choice && site && command) {
    announce(choice)
    return run(() => runDefinitionCommand(site, { name, command, args }, invocation.progress))
  }
  const executable = PLUGIN_NAME.test(name) ? executableCandidate(name) : undefined
  if (!executable) return false
  const { isHidden, runExecutable } = await import('../plugins/run-executable.js')
  if (await isHidden(executable)) return false
  return run(() => runExecutable(executable, [...(context === undefined ? [] : ['--context', context]), ...args]))
}
