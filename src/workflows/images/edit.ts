import { relative } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { composeFiles } from '../../compose/files.js'
import { type OverrideFile, readOverrideFile } from '../../compose/local-settings/file.js'
import { loadViewLike, type View } from '../../inspect/images/models.js'
import { SitectlError } from '../../lib/errors.js'
import { trackedFiles } from '../../lib/git.js'
import { excludeFromGit } from '../../lib/git-exclude.js'
import { replaceFile } from '../../lib/replace-file.js'
import { linesOf } from '../../lib/text.js'
import { refreshOwnValues } from '../../site/identity/identify.js'
import { withSiteFiles } from '../../site/listed-files.js'
import { type Checkout, checkoutAt } from '../../state/checkout.js'
import { withCheckoutLock } from '../../state/lock.js'

/** How an edit reaches the user. */
export interface Dialogue {
  note(message: string): void
  warn(message: string): void
  /** Returns only on a yes. */
  consent(question: string): Promise<void>
}

export interface Editing {
  checkout: Checkout
  file: OverrideFile
  dialogue: Dialogue
}

/** Holds the checkout's lock from the reading of the override file to the end of `work`. */
export function withOverrideFile<T>(
  checkout: Checkout,
  dialogue: Dialogue,
  work: (editing: Editing) => Promise<T>,
): Promise<T> {
  return withCheckoutLock(
    checkout,
    (message) => dialogue.note(message),
    async ({ signal }) => {
      const current = await refreshed({ ...checkout, signal })
      await refreshOwnValues(current)
      return work({ checkout: current, file: readOverrideFile(composeFiles(current).override), dialogue })
    },
  )
}

/** Writes the file, or deletes it for `undefined`. If `check` then throws, or is interrupted, the file is put back. */
export async function replaceChecked<T>(
  { checkout, file, dialogue }: Editing,
  text: string | undefined,
  check: (checkout: Checkout) => Promise<T>,
): Promise<T> {
  if (text === file.text) return check(checkout)
  const name = relative(checkout.dir, file.path)
  if ((await trackedFiles([file.realPath])).length > 0) {
    await dialogue.consent(`Git tracks ${name}, so this change would reach everyone who pulls it. Edit it?`)
  }
  if (readOverrideFile(file.path).text !== file.text) {
    throw new SitectlError(`${name} changed while this command ran, so it was left alone.`, {
      code: 'OverrideChanged',
      advice: ['Run the command again.'],
    })
  }
  replaceFile(file, text)
  try {
    if (text === undefined && isMissed(await refreshed(checkout), file)) replaceFile(file, '')
    // What was written must be within the limits of what can be read.
    readOverrideFile(file.path)
    const result = await check(await refreshed(checkout))
    if (file.text === undefined) await excludeFromGit([file.path])
    checkout.signal?.throwIfAborted()
    return result
  } catch (error) {
    replaceFile(file, file.text)
    throw error
  }
}

/** The model after an edit, loaded in the same way as the one before it. */
export async function reload(checkout: Checkout, before: View): Promise<View> {
  const after = await loadViewLike(checkout, before)
  if (after.services) return after
  throw notAppliedError('Compose cannot load the project with this change', [], linesOf(after.complaint.text))
}

/** `extends` can carry a change to another service, which only the model shows. */
export function checkOthersUnchanged(before: View, after: View, named: string[]): void {
  const others = [...before.services.keys()].filter((name) => !named.includes(name))
  const changed = others.filter((name) => !isDeepStrictEqual(before.services.get(name), after.services.get(name)))
  if (changed.length === 0) return
  throw notAppliedError(`${changed.join(', ')} would change along with ${named.join(', ')}`, [
    'Look for "extends" in the override file. Name all of these services, or edit the file by hand.',
  ])
}

export function notAppliedError(cause: string, advice: string[], details: string[] = []): SitectlError {
  return new SitectlError(`${cause}. Nothing was changed.`, { code: 'OverrideNotApplied', advice, details })
}

/** The file list of a context or of sitectl.yaml names the override file only while it exists. */
function refreshed({ typedDir, context, signal }: Checkout): Promise<Checkout> {
  return withSiteFiles({ ...checkoutAt(typedDir, context), signal })
}

/** Whether a deleted file leaves a broken link or file list behind, or lets Compose load another override file. */
function isMissed(checkout: Checkout, file: OverrideFile): boolean {
  const { loaded, override } = composeFiles(checkout)
  return file.realPath !== file.path || loaded.includes(override)
}
