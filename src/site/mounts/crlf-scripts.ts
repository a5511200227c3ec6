import { closeSync, openSync, readSync } from 'node:fs'
import { ifAllowed } from '../../lib/if-allowed.js'

const HEAD_BYTES = 512

export function isShellScriptName(name: string): boolean {
  return /\.(ba)?sh$/.test(name)
}

/** Whether this file is a script whose line ends keep it from running. */
export function isCrlfScript(file: string): boolean {
  const descriptor = ifAllowed(() => openSync(file, 'r'))
  if (descriptor === undefined) return false
  const buffer = Buffer.alloc(HEAD_BYTES)
  const head = buffer.toString('utf8', 0, ifAllowed(() => readSync(descriptor, buffer)) ?? 0)
  closeSync(descriptor)
  return isShellScriptName(file) ? head.includes('\r\n') : /^\uFEFF?#!.*\r\n/.test(head)
}
