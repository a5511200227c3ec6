import type { BuildReason } from '../../site/images/build-reason.js'
import { type BuiltImage, isDisplaced } from '../../site/images/builds.js'
import type { ImageRecord } from '../../state/image-record.js'
import type { CheckoutRecord } from '../../state/record.js'
import type { Cause } from '../causes.js'

export interface BuildNeed {
  service: string
  reason: BuildReason
  /** The image is missing or known to be out of date, rather than built by policy or in doubt. */
  stale: boolean
}

/** `willStart`: Compose will run `up`, which would give the containers whatever image has the name by then. */
export function buildNeeds(builds: BuiltImage[], records: CheckoutRecord['images'], willStart = true): BuildNeed[] {
  const candidates = builds.filter(isBuildable)
  const needs = new Map<string, BuildNeed>()
  for (const build of candidates) {
    const need = needOf(build, records[build.service])
    if (need) needs.set(build.service, need)
  }
  for (const { service, image } of willStart || needs.size > 0 ? candidates.filter(isDisplaced) : []) {
    if (!needs.has(service)) needs.set(service, { service, reason: { kind: 'other-checkout', image }, stale: false })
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

/** An image that is to be pulled is left to Compose, which builds it only if the pull fails. */
export function isBuildable({ policy, prefersPull, id, origin }: BuiltImage): boolean {
  return policy !== 'Never' && !(prefersPull && (id === undefined || origin?.kind === 'pulled'))
}

export function buildCause({ service, reason }: BuildNeed): Cause {
  return { kind: 'build', service, reason }
}

/** Pairs an image with the inputs that were seen before its build. */
export function imageRecordOf(
  inputs: BuiltImage,
  { id = '', manifests = [] }: Partial<Pick<BuiltImage, 'id' | 'manifests'>>,
  pulled = false,
): ImageRecord {
  const { recipe, files } = inputs
  return {
    id,
    name: inputs.image,
    ...(manifests.length > 0 && { manifests }),
    recipe,
    files: files?.doubt === undefined ? files?.content : undefined,
    baseImages: localBaseImages(inputs),
    ...(pulled && { pulled }),
  }
}

export function localBaseImages({ baseImages }: BuiltImage): ImageRecord['baseImages'] {
  return baseImages && Object.fromEntries(Object.entries(baseImages).flatMap(([name, id]) => (id ? [[name, id]] : [])))
}

function needOf(build: BuiltImage, record: ImageRecord | undefined): BuildNeed | undefined {
  const { service, image, policy, files } = build
  const stale = (reason: BuildReason): BuildNeed => ({ service, reason, stale: true })
  const unproven = (reason: BuildReason): BuildNeed => ({ service, reason, stale: false })

  if (build.id === undefined) return stale({ kind: 'missing', image })
  if (policy === 'Always') return unproven({ kind: 'always' })
  if (!record && build.hasOverrideArgs) return stale({ kind: 'override-args' })
  if (record?.id === '') return stale({ kind: 'unfinished' })
  const origin = record?.id === build.id || isDisplaced(build) ? 'own' : build.origin?.kind
  if (origin === 'pulled') return undefined
  if (record && record.recipe !== build.recipe) return stale({ kind: 'recipe' })
  if (origin === 'other-checkout') return stale({ kind: 'other-checkout', image })
  if (record && origin !== 'own') return stale({ kind: 'other-image', image })
  // A base that was removed has not changed, and a record without bases is from before they were watched.
  const base = Object.entries(localBaseImages(build) ?? {}).find(([name, id]) => record?.baseImages?.[name] !== id)
  if (base && record?.baseImages) return stale({ kind: 'base-image', image: base[0] })
  if (!files) return undefined
  if (files.doubt !== undefined) return unproven({ kind: 'files-unchecked', doubt: files.doubt })
  if (!record?.files) return unproven({ kind: 'files-unrecorded' })
  return record.files === files.content ? undefined : stale({ kind: 'files', changed: build.changedFile })
}
