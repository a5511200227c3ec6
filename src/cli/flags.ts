import { Args, Flags } from '@oclif/core'
import { DEFAULT_WAIT_SECONDS } from '../site/health/watcher.js'

export const contextFlag = Flags.string({
  description: 'Use this context, or any site that list shows, instead of the checkout around the working directory.',
  helpGroup: 'GLOBAL',
  helpValue: 'NAME',
})

export const yesFlag = Flags.boolean({
  aliases: ['yolo'],
  char: 'y',
  default: false,
  description: 'Do not ask for confirmation (also --yolo).',
})

export const dryRunFlag = Flags.boolean({ default: false, description: 'Show the plan and change nothing.' })

export const waitTimeoutFlag = Flags.integer({
  default: DEFAULT_WAIT_SECONDS,
  description: 'How long to wait for the services to become healthy.',
  helpValue: 'SECONDS',
  min: 1,
})

export const contextNameArg = Args.string({ required: true, ignoreStdin: true, description: "The context's name." })

export const noSnapshotFlag = Flags.boolean({
  default: false,
  description: 'Make no automatic snapshot of the data first.',
})

export const onlyFlag = Flags.string({
  default: [],
  description: "Only this store: a volume's key, a data folder, or SERVICE:PATH.",
  helpValue: 'STORE',
  multiple: true,
  multipleNonGreedy: true,
})

export const snapshotNameArg = Args.string({ required: true, ignoreStdin: true, description: "The snapshot's name." })

export const urlServiceArg = Args.string({ ignoreStdin: true, description: 'A service, instead of the main one.' })
