import * as z from 'zod/mini'

const text = z.string()
const names = z.optional(z.array(text))
/** By the value that the Compose files give. */
const renamed = z.optional(z.record(text, text))

/** The key in `names` for a name that comes from the folder, whatever that is called today. */
export const FROM_FOLDER = '.'

/** Each of these is a port, or a range such as 8000-8010. */
const movedPortSchema = z.looseObject({
  service: text,
  declared: text,
  /** The one that the service first ran on. */
  home: text,
  published: text,
  /** The variable that gives the port, if setting it is enough. */
  variable: z.optional(text),
})

/** What a checkout has in place of values that were taken. Its local settings are made from this. */
export const ownValuesSchema = z.looseObject({
  names: renamed,
  containers: renamed,
  volumes: renamed,
  networks: renamed,
  images: renamed,
  /** These are left to Docker to choose. */
  subnets: names,
  ports: z.optional(z.array(movedPortSchema)),
})

/** The fixed values that a checkout runs with, for others to avoid. */
export const usesSchema = z.looseObject({
  containers: names,
  volumes: names,
  networks: names,
  images: names,
  subnets: names,
  ports: z.optional(z.array(z.looseObject({ service: text, published: text, protocol: text, address: text }))),
})

export type OwnValues = z.infer<typeof ownValuesSchema>
export type MovedPort = z.infer<typeof movedPortSchema>
export type Uses = z.infer<typeof usesSchema>
export type NamedKind = 'containers' | 'volumes' | 'networks' | 'images'

export function ownValue(values: Record<string, string> | undefined, declared: string | undefined): string | undefined {
  return values && declared !== undefined && Object.hasOwn(values, declared) ? values[declared] : undefined
}

/** The opposite of `ownValue`. A value that has not moved is the declared one. */
export function declaredValue(values: Record<string, string> | undefined, used: string): string {
  return Object.entries(values ?? {}).find(([, value]) => value === used)?.[0] ?? used
}
