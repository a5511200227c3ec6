import { loadProject } from '../load.js'
import type { ComposeProject } from '../project.js'
import { splitLocalSettings } from './document.js'
import { readOverrideFile } from './file.js'
import { type Target, targetsOf } from './images.js'

/**
 * The values from `image set` whose service is gone, or is no longer built, as after a switch of branches. Compose
 * then runs a bare image under that name, or tries to build the project's folder. It costs a load if there are values.
 */
export async function findStaleSettings(project: ComposeProject): Promise<Target[]> {
  const { loaded, override } = project.files
  if (!loaded.includes(override)) return []
  const { userText = '', settings } = splitLocalSettings(readOverrideFile(override))
  const targets = targetsOf(settings)
  if (targets.length === 0) return []
  // The user's part of the file may add services too.
  const standIn = { file: override, text: userText }
  const { model, outline = model } = await loadProject({ ...project, standIn }, { allProfiles: true, lenient: true })
  if (!outline) return []
  return targets.filter(({ service, arg }) => {
    const defined = Object.hasOwn(outline.services, service) ? outline.services[service] : undefined
    return !(arg === undefined ? defined : defined?.build)
  })
}
