import { holdsOnlyOwnValues, joinLocalSettings, type LocalSetting, splitLocalSettings } from './document.js'
import { OWN_MARK } from './marks.js'
import type { Source } from './yaml.js'

/** The file's text without this checkout's own name, ports and object names. `undefined` when nothing else is in it. */
export function withoutOwnValues(source: Source): string | undefined {
  return withOwnSettings(source, [])
}

/** The file's text with these as its only own values. */
export function withOwnSettings(source: Source, own: LocalSetting[]): string | undefined {
  // Every run in a copy comes here, and parsing YAML for the first time is slow.
  const { userText, settings } = holdsOnlyOwnValues(source.text)
    ? { userText: undefined, settings: [] }
    : splitLocalSettings(source)
  const hadOwn = source.text?.includes(OWN_MARK)
  const others = settings.filter(({ isOwn }) => !isOwn)
  if (own.length === 0 && !hadOwn) return source.text
  // Of two settings with one path the later wins, and an image that the user has set must.
  return joinLocalSettings({ userText, settings: [...own.map((each) => ({ ...each, isOwn: true })), ...others] })
}
