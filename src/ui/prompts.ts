import { SitectlError } from '../lib/errors.js'
import { printable } from '../lib/text.js'
import type { Confirm } from '../workflows/teardown.js'
import { tell } from './output.js'
import { teardownLines } from './teardown.js'

export interface Consent {
  /** `--yes` was given. */
  yes: boolean
  signal?: AbortSignal
}

/** An answer would get a tick, also one that is about to be refused. */
const theme = { prefix: '?' }

export function canAsk(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY)
}

export async function askText(message: string, suggestion?: string, signal?: AbortSignal): Promise<string> {
  const { input } = await import('@inquirer/prompts')
  return (
    await input({ message: printable(message), default: suggestion, theme }, { output: process.stderr, signal })
  ).trim()
}

/** What is typed is not shown. */
export async function askSecret(message: string, signal?: AbortSignal): Promise<string> {
  const { password } = await import('@inquirer/prompts')
  return password({ message: printable(message), mask: true, theme }, { output: process.stderr, signal })
}

export async function askChoice(
  message: string,
  choices: { value: string; description: string }[],
  signal?: AbortSignal,
): Promise<string> {
  const { select } = await import('@inquirer/prompts')
  const shown = choices.map(({ value, description }) => ({
    value,
    name: printable(value),
    description: printable(description),
  }))
  return select({ message, choices: shown, theme }, { output: process.stderr, signal })
}

/** Returns only on a yes. */
export async function requireConsent(question: string, { yes, signal }: Consent): Promise<void> {
  if (yes) return
  checkCanAsk(question)
  const { confirm } = await import('@inquirer/prompts')
  if (!(await confirm({ message: printable(question), default: false, theme }, { output: process.stderr, signal }))) {
    throw new SitectlError('Nothing was changed.', { code: 'Declined' })
  }
}

/** Lists exactly what will go, and asks for the phrase. */
export function confirmTeardown({ yes, signal }: Consent): Confirm {
  return async (list, phrase) => {
    tell([...teardownLines(`This will ${list.isSaved ? '' : 'permanently '}remove:`, list), ''])
    if (yes) return false
    checkCanAsk(`It takes the phrase "${phrase}".`)
    if ((await askText(`Type "${phrase}" to go on:`, undefined, signal)) === phrase) return true
    throw new SitectlError(`That was not "${phrase}", so nothing was removed.`, { code: 'Declined' })
  }
}

function checkCanAsk(question: string): void {
  if (canAsk()) return
  throw new SitectlError('This needs your confirmation, and there is no terminal to ask on. Nothing was changed.', {
    code: 'ConfirmationRequired',
    details: [question],
    advice: ['Run it in a terminal, or pass --yes.'],
  })
}
