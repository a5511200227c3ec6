import { posix } from 'node:path'
import * as z from 'zod/mini'

export const text = z.string().check(z.minLength(1))

export function optional<T extends z.ZodMiniType>(schema: T, description: string): z.ZodMiniOptional<T> {
  return z.optional(schema).check(z.describe(description))
}

/** One of these words, typed in any letter case. */
export function word<const T extends string>(words: T[]): z.ZodMiniType<T> {
  const spelled = (typed: unknown): unknown =>
    words.find((each) => each.toLowerCase() === String(typed).toLowerCase()) ?? typed
  return z.pipe(z.transform(spelled), z.enum(words))
}

/** A number in a YAML file arrives as the text that was typed. */
export function countUpTo(most: number): z.ZodMiniType<number> {
  const parsed = (typed: unknown): unknown =>
    typeof typed === 'string' && /^-?\d+$/.test(typed) ? Number(typed) : typed
  return z.pipe(z.transform(parsed), z.int().check(z.gte(1), z.lte(most)))
}

/** A path below some folder, other than git's own files. */
export const innerPath = text.check(
  z.refine((path) => !/^(\/|\.\.(\/|$)|\.\/?$|~\/|\.git(\/|$))|\0/.test(posix.normalize(path)), {
    error: 'must be a relative path inside the checkout',
  }),
)

export const command = z.union([text, z.array(z.string()).check(z.minLength(1))], {
  error: 'must be a string or a list of words (a command that holds ": " needs quotes around it)',
})

export const variableName = z
  .string()
  .check(z.regex(/^[A-Za-z_][\w.-]*$/, { error: 'must be the name of a variable, such as DB_PASSWORD' }))

/** Reports the second of two items that have the same identity. */
export function distinct<T>(identity: (item: T) => string | undefined, message: string): z.core.$ZodCheck<T[]> {
  return z.superRefine((items: T[], context) => {
    const seen = new Set<string>()
    items.forEach((item, index) => {
      const key = identity(item)
      if (key === undefined) return
      if (seen.has(key)) context.addIssue({ code: 'custom', path: [index], message })
      seen.add(key)
    })
  })
}
