import * as z from 'zod/mini'

/** By data store: the passwords that its database had when the data was made, as a fingerprint for each variable or file. */
export const databasePasswordsSchema = z.record(z.string(), z.record(z.string(), z.string()))

export type DatabasePasswords = z.infer<typeof databasePasswordsSchema>
