import { relative } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { composeFiles } from '../../compose/files.js'
import { escapeDollars } from '../../compose/local-settings/document.js'
import { labelOf, readSettings, type Setting, setInText } from '../../compose/local-settings/images.js'
import type { Service } from '../../compose/model.js'
import { requireView, type View } from '../../inspect/images/models.js'
import { type Change, changesBetween, valueIn } from '../../inspect/images/values.js'
import { declaredArgs } from '../../site/images/dockerfile-args.js'
import type { Checkout } from '../../state/checkout.js'
import {
  checkOthersUnchanged,
  type Dialogue,
  notAppliedError,
  reload,
  replaceChecked,
  withOverrideFile,
} from './edit.js'
import type { Request } from './requests.js'
import { settingsFor } from './settings.js'

export interface SetOutcome {
  file: string
  changes: Change[]
}

/** Docker knows these without an ARG line. */
const PREDEFINED_ARG = /^((https?|ftp|no|all)_proxy|BUILDKIT_\w+|SOURCE_DATE_EPOCH)$/i

/** Writes all of the values to the override file, or none. */
export function setImages(checkout: Checkout, requests: Request[], dialogue: Dialogue): Promise<SetOutcome> {
  return withOverrideFile(checkout, dialogue, async (editing) => {
    const { file } = editing
    // Compose's own complaint about broken YAML does not always name the place.
    readSettings(file)
    const before = await requireView(editing.checkout)
    const settings = settingsFor(requests, before)
    const text = setInText(file, settings)
    const after = await replaceChecked(editing, text, async (edited) => {
      checkIsLoaded(edited, file.path)
      const view = await reload(edited, before)
      checkApplied(edited, settings, before, view)
      return view
    })
    for (const setting of settings.filter((each) => isUndeclared(each, after))) {
      dialogue.warn(
        `The Dockerfile of ${setting.service} has no "ARG ${setting.arg}", so its build may ignore the value.`,
      )
    }
    return { file: file.path, changes: changesBetween(before, after) }
  })
}

function checkIsLoaded(checkout: Checkout, file: string): void {
  if (composeFiles(checkout).loaded.includes(file)) return
  const name = relative(checkout.dir, file)
  const place = checkout.env.COMPOSE_FILE === undefined ? 'the env file' : 'the environment'
  throw notAppliedError(`COMPOSE_FILE, set in ${place}, leaves out ${name}, so Compose would not read the override`, [
    `Create ${name} (it may be empty) and add it to the end of COMPOSE_FILE, or unset COMPOSE_FILE.`,
  ])
}

function checkApplied(checkout: Checkout, settings: Setting[], before: View, after: View): void {
  const { loaded, override } = composeFiles(checkout)
  const lost = settings.find((each) => valueIn(after, each) !== (after.raw ? escapeDollars(each.value) : each.value))
  if (lost) {
    const later = loaded.slice(loaded.indexOf(override) + 1).map((file) => relative(checkout.dir, file))
    throw later.length > 0
      ? notAppliedError(`${later.join(' or ')} is loaded after the override file, and sets ${labelOf(lost)} too`, [
          'Put the override file last in the list of Compose files.',
        ])
      : notAppliedError(`Compose does not take ${labelOf(lost)} from ${override}`, ['Edit the file by hand.'])
  }
  const named = settings.map(({ service }) => service)
  checkOthersUnchanged(before, after, named)
  for (const name of named) {
    const own = settings.filter(({ service }) => service === name)
    if (isDeepStrictEqual(without(own, before.services.get(name)), without(own, after.services.get(name)))) continue
    throw notAppliedError(`Compose would change more of ${name} than was asked for`, [
      `Make sure that ${override} ends in a line end, or edit it by hand.`,
    ])
  }
}

function without(settings: Setting[], original: Service | undefined): Service {
  const service = structuredClone(original ?? {})
  for (const { arg } of settings) {
    if (arg === undefined) delete service.image
    else delete service.build?.args?.[arg]
  }
  return service
}

function isUndeclared({ service, arg }: Setting, view: View): boolean {
  const build = view.services.get(service)?.build
  return (
    arg !== undefined && build !== undefined && !PREDEFINED_ARG.test(arg) && declaredArgs(build)?.has(arg) === false
  )
}
