import { execFile } from 'node:child_process'
import { rmSync } from 'node:fs'
import { promisify } from 'node:util'
import { hasErrorCode } from '../lib/errors.js'
import { writeJson } from '../lib/json-file.js'
import { send } from '../lib/processes.js'
import { readJson } from '../lib/read-json.js'
import { lockFolder } from './files.js'
import { changeData } from './folders.js'
import { isNestedRun } from './nesting.js'

// A SIGKILL to sitectl frees its lock, but leaves its child at work. This note lets the next run wait for it.

/** A process that is this much younger than the note has only been given the same id. */
const CLOCK_SLACK_MS = 10_000

/** Returns the function that takes the note away again. */
export function noteChild(dir: string, pid: number): () => void {
  if (isNestedRun(dir)) return () => {}
  changeData(() => writeJson(noteFile(dir), { pid, startedAt: Date.now() }, false))
  return () => rmSync(noteFile(dir), { force: true })
}

/** The id of the child that a killed run left at work in this checkout. The caller holds the lock. */
export async function leftoverChild(dir: string): Promise<number | undefined> {
  const { pid, startedAt } = (readJson(noteFile(dir)) ?? {}) as { pid?: number; startedAt?: number }
  if (!pid || !startedAt) return undefined
  if (send(pid, 0) && (await isAtWorkSince(pid, startedAt))) return pid
  rmSync(noteFile(dir), { force: true })
  return undefined
}

async function isAtWorkSince(pid: number, startedAt: number): Promise<boolean> {
  try {
    const { stdout } = await promisify(execFile)('ps', ['-o', 'stat=', '-o', 'etime=', '-p', String(pid)])
    const [state = '', elapsed = ''] = stdout.trim().split(/\s+/)
    const [seconds = 0, minutes = 0, hours = 0, days = 0] = elapsed.split(/[-:]/).map(Number).reverse()
    const age = (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000
    return !state.startsWith('Z') && Date.now() - age < startedAt + CLOCK_SLACK_MS
  } catch (error) {
    // Without ps, that the process answers is all there is to go by.
    return hasErrorCode(error, 'ENOENT')
  }
}

function noteFile(dir: string): string {
  return `${lockFolder(dir)}.child`
}
