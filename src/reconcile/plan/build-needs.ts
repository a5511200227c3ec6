import type { BuildReason } from '../../site/images/build-reason.js'
import type { BuiltImage } from '../../site/images/builds.js'
import type { ImageRecord } from '../../state/image-record.js'
import type { CheckoutRecord } from '../../state/record.js'
import type { Cause } from '../causes.js'

export interface BuildNeed {
  service: string
  reason: BuildReason
  /** The image is missing or known to be out of date, rather than built by policy or in doubt. */
  stale: boolean
}

export function buildNeeds(builds: BuiltImage[], records: CheckoutRecord['images']): BuildNeed[] {
  const candidates = builds.filter(({ policy }) => policy !== 'Never')
  const needs = new Map<string, BuildNeed>()
  for (const build of candidates) {
    const need = needOf(build, records[build.service])
    if (need) needs.set(build.service, need)
  }
  // Iterating a Map reaches what is added to it, so this follows chains of any length.
  for (const base of needs.values()) {
    for (const { service, bases } of candidates) {
      if (!bases.includes(base.service) || needs.has(service)) continue
      needs.set(service, { service, reason: { kind: 'base', base: base.service }, stale: base.stale })
    }
  }
  return [...needs.values()]
}

export function buildCause({ service, reason }: BuildNeed): Cause {
  return { kind: 'build', service, reason }
}

/** Pairs an image's id with the inputs that were seen before its build. */
export function imageRecordOf({ recipe, files }: BuiltImage, id: string): ImageRecord {
  return { id, recipe, files: files?.doubt === undefined ? files?.content : undefined }
}

function needOf(build: BuiltImage, record: ImageRecord | undefined): BuildNeed | undefined {
  const { service, image, policy, files } = build
  const stale = (reason: BuildReason): BuildNeed => ({ service, reason, stale: true })
  const unproven = (reason: BuildReason): BuildNeed => ({ service, reason, stale: false })

  if (build.id === undefined) return stale({ kind: 'missing', image })
  if (policy === 'Always') return unproven({ kind: 'always' })
  if (!record && build.hasOverrideArgs) return stale({ kind: 'override-args' })
  if (record?.id === '') return stale({ kind: 'unfinished' })
  if (record && record.recipe !== build.recipe) return stale({ kind: 'recipe' })
  if (record && record.id !== build.id) return stale({ kind: 'other-image', image })
  if (!files) return undefined
  if (files.doubt !== undefined) return unproven({ kind: 'files-unchecked', doubt: files.doubt })
  if (!record?.files) return unproven({ kind: 'files-unrecorded' })
  return record.files === files.content ? undefined : stale({ kind: 'files' })
}
