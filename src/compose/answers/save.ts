import { randomBytes } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import writeFileAtomic from 'write-file-atomic'
import type { Output } from '../../docker/cli.js'
import { writeJson } from '../../lib/json-file.js'
import { removeOlderThan } from '../../lib/old-files.js'
import { keyFrom, seal } from '../../lib/seal.js'
import { findInputs } from './find-inputs.js'
import { Doubt, readInputs } from './inputs.js'
import { ANSWER_LIFETIME_MS, answerFile, type Question, type SavedAnswer, secretFile } from './store.js'

const SECRET_BYTES = 32

/** Asks Compose, and saves a good answer if all its inputs are known and none of them changed meanwhile. */
export async function savingAnswer(question: Question, ask: () => Promise<Output>): Promise<Output> {
  const save = unlessInDoubt(() => prepareToSave(question))
  const output = await ask()
  if (output.ok) unlessInDoubt(() => save?.(output.stdout))
  return output
}

function prepareToSave(question: Question): (answer: string) => void {
  const { files, variables } = question.project ? findInputs(question.project) : { files: new Map(), variables: [] }
  const paths = [...files.keys()]
  const times = changeTimes(paths)
  const { facts, covers, texts } = readInputs(question, paths)
  if (paths.some((path, index) => files.get(path) !== texts[index])) throw new Doubt('a file has just changed')
  if (!variables.every(covers)) throw new Doubt('the name of a variable is not written out')
  return (answer) => {
    const secret = ownSecret()
    const key = keyFrom(secret, facts)
    if (changeTimes(paths) !== times || !key.equals(keyFrom(secret, readInputs(question, paths).facts))) return
    const file = answerFile(question)
    writeJson(file, { savedAt: Date.now(), files: paths, sealed: seal(key, answer) } satisfies SavedAnswer, false)
    removeOlderThan(dirname(file), ANSWER_LIFETIME_MS)
  }
}

/** These also show a file that was changed and changed back, or made and removed, while Compose ran. */
function changeTimes(paths: string[]): string {
  const timeOf = (path: string): bigint =>
    statSync(path, { bigint: true, throwIfNoEntry: false })?.ctimeNs ?? timeOf(dirname(path))
  return paths.map(timeOf).join()
}

function ownSecret(): Buffer {
  const file = secretFile()
  if (!existsSync(file) || statSync(file).size !== SECRET_BYTES) {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
    writeFileAtomic.sync(file, randomBytes(SECRET_BYTES), { mode: 0o600, fsync: false })
  }
  return readFileSync(file)
}

/** An answer that is not saved costs time, and nothing else. What is wrong with a file is for Compose to say. */
function unlessInDoubt<T>(work: () => T): T | undefined {
  try {
    return work()
  } catch {
    return undefined
  }
}
