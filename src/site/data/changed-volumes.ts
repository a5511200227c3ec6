import { isDeepStrictEqual } from 'node:util'
import type { SiteFacts } from '../facts.js'

/** The volumes whose definition has changed since they were made. Compose can apply that only by wiping them. */
export function unappliedVolumes({ identity, live }: SiteFacts): string[] {
  const existing = new Map(live.volumes.map((volume) => [volume.name, volume]))
  return Object.values(identity.loaded?.model?.volumes ?? {}).flatMap(
    ({ name, external, driver = 'local', driver_opts = {}, labels = {} }) => {
      const volume = existing.get(name)
      if (external || volume?.project === undefined) return []
      const sameDriver = [driver, `${driver}:latest`].includes(volume.driver)
      return sameDriver && isDeepStrictEqual([driver_opts, labels], [volume.options, volume.labels]) ? [] : [name]
    },
  )
}
