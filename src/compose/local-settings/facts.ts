import { readTextFile } from '../../lib/text-file.js'
import { readSettings, type WrittenSetting } from './images.js'

/** The services for which the override file sets an image, and build args. The merged model cannot tell. */
export interface OverrideFacts {
  text: string | undefined
  setsImage: string[]
  setsBuildArgs: string[]
}

export function readOverrideFacts(file: string): OverrideFacts {
  const text = readTextFile(file)
  const settings = text === undefined ? [] : settingsIn(file, text)
  return {
    text,
    setsImage: settings.flatMap(({ service, arg }) => (arg === undefined ? [service] : [])),
    setsBuildArgs: settings.flatMap(({ service, arg }) => (arg === undefined ? [] : [service])),
  }
}

/** Whether the file is valid is for Compose to say. */
function settingsIn(path: string, text: string): WrittenSetting[] {
  try {
    return readSettings({ path, text })
  } catch {
    return []
  }
}
