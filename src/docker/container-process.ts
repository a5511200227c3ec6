import type { Engine } from './engine.js'

/** What a container runs, with the image's defaults filled in. */
export interface ContainerProcess {
  /** The words of its entrypoint, its command and its healthcheck. */
  words: string[]
  user: string
}

interface Inspection {
  Path: string
  Args: string[] | null
  Config: { User?: string; Healthcheck?: { Test?: string[] } | null }
}

export async function inspectProcess(engine: Engine, id: string): Promise<ContainerProcess | undefined> {
  const found = await engine.find<Inspection>(`/containers/${id}/json`)
  if (!found) return undefined
  const { Path, Args, Config } = found
  return { words: [Path, ...(Args ?? []), ...(Config.Healthcheck?.Test ?? [])], user: Config.User ?? '' }
}
