import { existsSync } from 'node:fs'
import type { Service } from '../../compose/model.js'
import { inFile } from '../../compose/override/file.js'
import { clearInText, editedServices } from '../../compose/override/text/clear.js'
import { labelOf, readSettings, type Target } from '../../compose/override/text/read.js'
import { loadDefaultView, loadView } from '../../inspect/images/models.js'
import { type Change, changesBetween } from '../../inspect/images/values.js'
import { SitectlError } from '../../lib/errors.js'
import { unique } from '../../lib/lists.js'
import type { Checkout } from '../../state/checkout.js'
import { checkOthersUnchanged, type Dialogue, type Editing, reload, replaceChecked, withOverrideFile } from './edit.js'
import { unknownServiceError } from './settings.js'

export interface ClearOutcome {
  file: string
  deleted: boolean
  /** The services for which something was taken out of the file. */
  cleared: string[]
  changes: Change[]
  /** What the file still sets for the services that were to be cleared. */
  remaining: Target[]
}

/** Clears the named services, or all. It needs no model that loads, since an override may be what breaks it. */
export function clearImages(checkout: Checkout, named: string[], dialogue: Dialogue): Promise<ClearOutcome> {
  return withOverrideFile(checkout, dialogue, async (editing) => {
    const { file } = editing
    const written = inFile(file, () => readSettings(file.text ?? ''))
    const edited = editedServices(file.text ?? '')
    const overridden = unique([...edited, ...written.map(({ service }) => service)])
    const [before, defaults] = await Promise.all([loadView(editing.checkout), loadDefaultView(editing.checkout)])
    const known = unique([...overridden, ...(before.services?.keys() ?? [])])
    const unknown = named.find((name) => !known.includes(name))
    if (unknown !== undefined && before.services) throw unknownServiceError(unknown, known)

    // Where only the override file gives a service an image or a build, it overrides nothing, and the service needs it.
    const standsAlone = (service?: Service) => Boolean(service?.image || service?.build)
    const isOverride = (name: string) =>
      edited.includes(name) || !defaults.services || standsAlone(defaults.services.get(name))
    const services = named.length > 0 ? unique(named) : overridden.filter(isOverride)
    const text = file.text && inFile(file, () => clearInText(file.text ?? '', services))
    const remaining = readSettings(text ?? '')
      .filter(({ service }) => services.includes(service))
      .map(({ service, arg }) => ({ service, arg }))
    if (text === file.text && named.length > 0 && remaining.length > 0) throw inheritedError(editing, remaining)

    const changes = await replaceChecked(editing, text, async (changed) => {
      if (!before.services || text === file.text) return []
      const after = await reload(changed, before)
      checkOthersUnchanged(before, after, named.length > 0 ? named : known)
      return changesBetween(before, after)
    })
    const count = (targets: Target[], name: string) => targets.filter(({ service }) => service === name).length
    const cleared = services.filter((name) => edited.includes(name) || count(remaining, name) < count(written, name))
    const deleted = file.text !== undefined && !existsSync(file.path)
    return { file: file.path, deleted, cleared, changes, remaining }
  })
}

function inheritedError({ file }: Editing, targets: Target[]): SitectlError {
  const labels = targets.map(labelOf).join(', ')
  return new SitectlError(`${file.path} sets ${labels} through an anchor or in an earlier document.`, {
    code: 'OverrideNotEditable',
    advice: ['Other services may rely on it there, so remove it by hand.'],
  })
}
