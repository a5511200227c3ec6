import { existsSync } from 'node:fs'
import { clearInText, editedServices, labelOf, readSettings, type Target } from '../../compose/local-settings/images.js'
import { unknownServiceError } from '../../compose/unknown-service.js'
import { loadDefaultView, loadView } from '../../inspect/images/models.js'
import { type Change, changesBetween } from '../../inspect/images/values.js'
import { SitectlError } from '../../lib/errors.js'
import { unique } from '../../lib/lists.js'
import type { Checkout } from '../../state/checkout.js'
import { checkOthersUnchanged, type Dialogue, type Editing, reload, replaceChecked, withOverrideFile } from './edit.js'

export interface ClearOutcome {
  file: string
  deleted: boolean
  /** The services for which something was taken out of the file. */
  cleared: string[]
  changes: Change[]
  /** What the file still sets for the services that were to be cleared. */
  remaining: Target[]
}

/**
 * Clears the named services. With no names it clears those that `image set` changed or, if there are none, the values
 * written by hand. It needs no model that loads, since an override may be what breaks it.
 */
export function clearImages(checkout: Checkout, named: string[], dialogue: Dialogue): Promise<ClearOutcome> {
  return withOverrideFile(checkout, dialogue, async (editing) => {
    const { file } = editing
    const written = readSettings(file)
    const edited = editedServices(file)
    const overridden = unique([...edited, ...written.map(({ service }) => service)])
    const before = await loadView(editing.checkout)
    const known = unique([...overridden, ...(before.services?.keys() ?? [])])
    const unknown = named.find((name) => !known.includes(name))
    if (unknown !== undefined && before.services) throw unknownServiceError(unknown, known)

    const chosen = named.length > 0 ? unique(named) : edited
    const services = chosen.length > 0 ? chosen : await onlyOverrides(editing.checkout, overridden)
    const text = clearInText(file, services)
    const remaining = readSettings({ path: file.path, text })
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

/** Where only the override file gives a service an image or a build, it overrides nothing, and the service needs it. */
async function onlyOverrides(checkout: Checkout, names: string[]): Promise<string[]> {
  const { services } = await loadDefaultView(checkout)
  return names.filter((name) => !services || services.get(name)?.image || services.get(name)?.build)
}

function inheritedError({ file }: Editing, targets: Target[]): SitectlError {
  const labels = targets.map(labelOf).join(', ')
  return new SitectlError(`${file.path} sets ${labels} through an anchor.`, {
    code: 'OverrideNotEditable',
    advice: ['Other services may rely on it there, so remove it by hand.'],
  })
}
