import type { Engine } from './engine.js'

/** The environment that a container was made with. It holds secrets, so it is no part of `Container`. */
export async function containerVariables(engine: Engine, id: string): Promise<[name: string, value: string][]> {
  const found = await engine.find<{ Config: { Env: string[] | null } }>(`/containers/${id}/json`)
  return (found?.Config.Env ?? []).map((each) => {
    const [name = '', value = ''] = each.split(/=(.*)/s)
    return [name, value]
  })
}
