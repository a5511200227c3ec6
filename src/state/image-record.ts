import * as z from 'zod/mini'

const text = z.string()

/** What an image was built from. The id is empty until the build has succeeded. */
export const imageRecordSchema = z.looseObject({
  id: text,
  manifests: z.optional(z.array(text)),
  recipe: text,
  files: z.optional(text),
  /** The ids of the local images that the build read, by name. */
  baseImages: z.optional(z.record(text, text)),
  /** It came from a registry. The inputs are then those that the checkout had at the time. */
  pulled: z.optional(z.boolean()),
})

export type ImageRecord = z.infer<typeof imageRecordSchema>
