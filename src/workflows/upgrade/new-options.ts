import { realpathSync } from 'node:fs'
import { join } from 'node:path'
import writeFileAtomic from 'write-file-atomic'
import { assignmentsIn, isEditable, withValues } from '../../compose/env-file.js'
import { readBytesOrEmpty, statIfPresent, staysWithin } from '../../lib/files.js'
import type { CreateDefinition } from '../../plugins/schema.js'
import { blankOptions, optionsArtifact } from '../../site/options.js'
import type { Checkout } from '../../state/checkout.js'

export interface NewOption {
  key: string
  description: string | undefined
  /** The env file, in the checkout. */
  path: string
  /** `default`: the upgrade writes `value`. `optional`: it has a default, but there is no file to write it to. */
  result: 'kept' | 'default' | 'optional' | 'required'
  value: string
}

/** The options that a site gains, or that it can no longer leave blank. */
export function newOptions(checkout: Checkout, from: CreateDefinition, to: CreateDefinition): NewOption[] {
  const { dir } = checkout
  const { path } = optionsArtifact(to)
  const file = join(dir, path)
  const exists = statIfPresent(file)?.isFile()
  const content = exists ? readBytesOrEmpty(file) : Buffer.alloc(0)
  // A file that is yet to be copied must stay missing, and one outside the checkout may be shared.
  const canWrite = exists
    ? staysWithin(dir, file) && isEditable(content)
    : !to.init_artifacts?.some((each) => each.path === path)
  const present = assignmentsIn(content).map(({ key }) => key)
  const blank = blankOptions(checkout, to)
  return (to.options ?? []).flatMap(({ key, description, default: value }): NewOption[] => {
    const before = from.options?.find((each) => each.key === key)
    const option = { key, description, path, value: String(value ?? '') }
    if (blank.includes(key)) return before && before.default === undefined ? [] : [{ ...option, result: 'required' }]
    if (before) return []
    if (value === undefined || present.includes(key)) return [{ ...option, result: 'kept' }]
    return [{ ...option, result: canWrite ? 'default' : 'optional' }]
  })
}

export function writeDefault(file: string, { key, value }: NewOption): void {
  const content = withValues(readBytesOrEmpty(file), { [key]: value })
  if (statIfPresent(file)) writeFileAtomic.sync(realpathSync(file), content)
  else writeFileAtomic.sync(file, content, { mode: 0o600 })
}
