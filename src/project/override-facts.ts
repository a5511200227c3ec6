import { readTextFile } from './text-file.js'
import { parseYaml } from './yaml-file.js'

/** The services for which the override file sets an image, and build args. The merged model cannot tell. */
export interface OverrideFacts {
  text: string | undefined
  setsImage: string[]
  setsBuildArgs: string[]
}

type Services = Record<string, { image?: unknown; build?: { args?: unknown } | null } | null>

export function readOverrideFacts(file: string): OverrideFacts {
  const text = readTextFile(file)
  const services = Object.entries(text === undefined ? {} : servicesIn(file, text))
  return {
    text,
    setsImage: services.flatMap(([name, service]) => (service?.image ? [name] : [])),
    setsBuildArgs: services.flatMap(([name, service]) => (service?.build?.args ? [name] : [])),
  }
}

/** Whether the file is valid is for Compose to say. */
function servicesIn(file: string, text: string): Services {
  try {
    return parseYaml(file, text).document.toJS({ maxAliasCount: 10_000 })?.services ?? {}
  } catch {
    return {}
  }
}
