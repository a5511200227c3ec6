import * as z from 'zod/mini'

/** What an image was built from. The id is empty until the build has succeeded. */
export const imageRecordSchema = z.looseObject({ id: z.string(), recipe: z.string(), files: z.optional(z.string()) })

export type ImageRecord = z.infer<typeof imageRecordSchema>
