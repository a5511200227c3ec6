import { readFileSync } from 'node:fs'
import type { Output } from '../../docker/cli.js'
import { keyFrom, unseal } from '../../lib/seal.js'
import { askCompose } from '../project.js'
import { readInputs } from './inputs.js'
import { ANSWER_LIFETIME_MS, answerFile, type Question, type SavedAnswer, secretFile } from './store.js'

/** Like `askCompose`, but Compose runs only if an input may have changed since it last answered. */
export async function askOnce(question: Question): Promise<Output> {
  const stdout = savedAnswer(question)
  if (stdout !== undefined) return { ok: true, stdout, stderr: '' }
  const { target, project, words } = question
  const { savingAnswer } = await import('./save.js')
  return savingAnswer(question, () => askCompose(project ?? { ...target, flags: [] }, words, question))
}

function savedAnswer(question: Question): string | undefined {
  try {
    const { savedAt, files, sealed } = JSON.parse(readFileSync(answerFile(question), 'utf8')) as SavedAnswer
    if (Math.abs(Date.now() - savedAt) > ANSWER_LIFETIME_MS) return undefined
    return unseal(keyFrom(readFileSync(secretFile()), readInputs(question, files).facts), sealed)
  } catch {
    // With a changed input it does not open. That, like any other fault, is only a miss.
    return undefined
  }
}
