import * as z from 'zod/mini'

const text = z.string()
const hashes = z.record(text, text)

/** What the containers were known to hold when the site last started. A difference is a reason to look closer. */
export const lastStartSchema = z.looseObject({
  /** When `mounts`, `oneShots` and `inline` were true. */
  at: z.number(),
  /** A stamp for each SERVICE:PATH of the host. */
  mounts: hashes,
  /** A stamp of the files that each one-shot has run with. */
  oneShots: hashes,
  /** A fingerprint of the inline secrets and configs in each container. */
  inline: hashes,
  addresses: z.record(text, z.array(text)),
  /** The image that filled each anonymous volume over a dependency folder. */
  filledBy: z.record(text, z.looseObject({ imageId: text, imageLabel: z.optional(text) })),
  /** How often each container had crashed by a certain time. */
  crashes: z.looseObject({ at: z.number(), counts: z.record(text, z.number()) }),
  /** Set while Compose has not said that the post_start hooks since this time succeeded. */
  hooksUnprovenSince: z.optional(z.number()),
})

export type LastStart = z.infer<typeof lastStartSchema>
