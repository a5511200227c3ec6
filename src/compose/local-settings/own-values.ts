import { joinLocalSettings, type LocalSetting, splitLocalSettings } from './document.js'
import type { Source } from './yaml.js'

/** The file's text without this checkout's own name, ports and object names. `undefined` when nothing else is in it. */
export function withoutOwnValues(source: Source): string | undefined {
  return withOwnSettings(source, [])
}

/** The file's text with these as its only own values. */
export function withOwnSettings(source: Source, own: LocalSetting[]): string | undefined {
  const { userText, settings } = splitLocalSettings(source)
  const others = settings.filter(({ isOwn }) => !isOwn)
  if (own.length === 0 && others.length === settings.length) return source.text
  // Of two settings with one path the later wins, and an image that the user has set must.
  return joinLocalSettings({ userText, settings: [...own.map((each) => ({ ...each, isOwn: true })), ...others] })
}
