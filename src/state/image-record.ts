import * as z from 'zod/mini'
import { uniqueBy } from '../lib/lists.js'

const text = z.string()

/** What an image was built from. The id is empty until the build has succeeded. */
export const imageRecordSchema = z.looseObject({
  id: text,
  /** The name that the checkout has for it. */
  name: z.optional(text),
  manifests: z.optional(z.array(text)),
  recipe: text,
  files: z.optional(text),
  /** The ids of the local images that the build read, by name. */
  baseImages: z.optional(z.record(text, text)),
  /** It came from a registry. The inputs are then those that the checkout had at the time. */
  pulled: z.optional(z.boolean()),
})

export type ImageRecord = z.infer<typeof imageRecordSchema>

export const formerImageSchema = z.looseObject({ id: text, name: z.optional(text) })

/** A build that a later one, or another name, has replaced. */
export type FormerImage = z.infer<typeof formerImageSchema>

/** The record is read on every run, so it holds only the newest. */
const MOST_FORMER_IMAGES = 200

/** Adds the builds that are in `before` and no longer in `after`. */
export function withReplaced(
  former: FormerImage[] | undefined,
  before: Record<string, ImageRecord>,
  after: Record<string, ImageRecord>,
): FormerImage[] | undefined {
  const isReplaced = ({ id, name }: FormerImage): boolean =>
    !Object.values(after).some((each) => each.id === id && (name === undefined || each.name === name))
  const built = Object.values(before).flatMap(({ id, name, pulled }) => (id && !pulled ? [{ id, name }] : []))
  const all = uniqueBy([...(former ?? []), ...built].filter(isReplaced), ({ id, name }) => `${id} ${name}`)
  return all.length > 0 ? all.slice(-MOST_FORMER_IMAGES) : undefined
}
