import { configWords, type ModelOptions } from '../compose/load.js'
import { composeCommand } from '../compose/project.js'
import { HeadStart, type Needs } from '../docker/head-start.js'
import { type Checkout, chooseCheckout } from '../state/checkout.js'
import { takeOption } from './route.js'

const config = (options: ModelOptions = {}): string[] => composeCommand({ flags: [] }, configWords(options)).slice(1)

export const OBSERVATION: Needs = { calls: [config()], daemon: true }

/** What each command asks Docker first. An entry that is wrong or missing costs time, and nothing else. */
const FIRST_CALLS: [string[], Needs][] = [
  [['compose', 'reconcile'], OBSERVATION],
  [['status'], OBSERVATION],
  [['healthcheck'], OBSERVATION],
  [['graph'], { calls: [config()], daemon: false }],
  [['validate'], { calls: [config(), config({ allProfiles: true, lenient: true })], daemon: false }],
  [['image', 'list'], { calls: [config({ allProfiles: true })], daemon: false }],
]

/** The checkout that an oclif command is about to open, with its first Docker calls under way. */
export async function startEarlyCalls(argv: string[]): Promise<Checkout | undefined> {
  const [, needs] = FIRST_CALLS.find(([words]) => words.every((word, index) => argv[index] === word)) ?? []
  if (!needs || argv.includes('--help')) return undefined
  // The command meets the same error, and reports it.
  const choice = await chooseCheckout(takeOption(argv, '--context').values.at(-1)).catch(() => undefined)
  return choice?.kind === 'local' ? { ...choice.checkout, headStart: new HeadStart(choice.checkout, needs) } : undefined
}
