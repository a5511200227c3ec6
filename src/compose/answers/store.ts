import { join } from 'node:path'
import type { CaptureOptions, Target } from '../../docker/cli.js'
import { digest } from '../../lib/fingerprint.js'
import { stateFolders } from '../../lib/user-folders.js'
import type { ComposeProject } from '../project.js'

export const ANSWER_LIFETIME_MS = 7 * 24 * 60 * 60 * 1000

/** A Compose command whose output depends only on files, variables and Compose itself: never on the daemon. */
export interface Question extends CaptureOptions {
  target: Target
  /** Absent when the command reads no project. */
  project?: ComposeProject
  words: string[]
}

/** A model holds passwords, so it is sealed with a key that is made from all of its inputs and from the user's secret. */
export interface SavedAnswer {
  savedAt: number
  files: string[]
  sealed: string
}

/** One file for each way in which a checkout is loaded, so that those ways do not push each other out. */
export function answerFile({ target, project, words }: Question): string {
  const { COMPOSE_PROJECT_NAME, COMPOSE_FILE, COMPOSE_ENV_FILES, COMPOSE_PROFILES } = target.env
  const way = project && [
    project.dir,
    project.flags,
    project.standIn?.file,
    COMPOSE_PROJECT_NAME,
    COMPOSE_FILE,
    COMPOSE_ENV_FILES,
    COMPOSE_PROFILES,
  ]
  // By this prefix, removing a site finds its answers.
  const checkout = project ? `${digest(project.dir)}-` : ''
  return join(answersFolder(), `${checkout}${digest([way, words])}.json`)
}

export function answersFolder(): string {
  return join(stateFolders().cache, 'compose')
}

/** It lies outside the cache, so that a copy of the cache does not even let someone test a guess at a password. */
export function secretFile(): string {
  return join(stateFolders().data, 'cache-key')
}
