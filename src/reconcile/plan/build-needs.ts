import type { BuiltImage } from '../../site/images/builds.js'
import type { CheckoutRecord } from '../../state/record.js'

type ImageRecord = CheckoutRecord['images'][string]

export interface BuildNeed {
  service: string
  cause: string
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
      needs.set(service, {
        service,
        cause: `the image of ${service} is built on that of ${base.service}`,
        stale: base.stale,
      })
    }
  }
  return [...needs.values()]
}

/** Pairs an image's id with the inputs that were seen before its build. */
export function imageRecordOf({ recipe, files }: BuiltImage, id: string): ImageRecord {
  return { id, recipe, files: files?.doubt === undefined ? files?.content : undefined }
}

function needOf(build: BuiltImage, record: ImageRecord | undefined): BuildNeed | undefined {
  const { service, image, policy, files } = build
  const stale = (cause: string): BuildNeed => ({ service, cause, stale: true })
  const unproven = (cause: string): BuildNeed => ({ service, cause, stale: false })

  if (build.id === undefined) return stale(`image ${image} of ${service} is missing`)
  if (policy === 'Always') return unproven(`the build policy of ${service} is Always`)
  if (!record && build.hasOverrideArgs) return stale(`the override file sets build args for ${service}`)
  if (record?.id === '') return stale(`the last build of ${service} did not finish`)
  if (record && record.recipe !== build.recipe) return stale(`the Dockerfile or build section of ${service} changed`)
  if (record && record.id !== build.id) return stale(`image ${image} is not the one that was built for ${service}`)
  if (!files) return undefined
  if (files.doubt !== undefined) return unproven(`the files of ${service} cannot be checked: ${files.doubt}`)
  if (!record?.files) return unproven(`there is no record of the files that ${service} was built from`)
  return record.files === files.content ? undefined : stale(`a file that the build of ${service} reads changed`)
}
