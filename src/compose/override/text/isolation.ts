import type { Node } from 'yaml'
import { type Entry, rootOf } from './entries.js'
import { servicesOf } from './read.js'
import { OverrideTextError, parseSource, type Source } from './source.js'
import { spellCopy } from './spelling.js'

/** The last check on an edit: the new text parses, and reads the same for every service that was not named. */
export function assertOthersUnchanged(before: Source, text: string, named: string[]): void {
  const after = parseSource(text)
  const now = servicesOf(after, rootOf(after).value)
  for (const [service, node] of servicesOf(before, rootOf(before).value)) {
    if (named.includes(service) || spellCopy(before, node) === spellCopy(after, now.get(service))) continue
    throw new OverrideTextError(
      before.text,
      node?.range?.[0] ?? 0,
      `${service} would change too, because it shares an anchor with ${named.join(', ')}.`,
      `Name ${service} as well, or edit the file by hand.`,
    )
  }
}

/** An anchor can go only together with all of its aliases. */
export function assertAnchorsUnused({ text, targets }: Source, removed: Entry[]): void {
  const goes = ({ range }: Node) => removed.some(({ tail, end }) => range && tail <= range[0] && range[0] <= end)
  for (const [alias, target] of targets) {
    if (!goes(target) || goes(alias)) continue
    throw new OverrideTextError(
      text,
      alias.range?.[0] ?? 0,
      `*${alias.source} would change too, because its anchor is on a value that is to be cleared.`,
      'Name the service that uses it as well, or edit the file by hand.',
    )
  }
}
