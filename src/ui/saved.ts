import { abridge, commandText } from '../lib/text.js'
import type { SnapshotReason } from '../reconcile/causes.js'
import type { Snapshot } from '../snapshots/library.js'
import { adviceLine } from './advice.js'
import { type Line, paint, size } from './output.js'

const LEFT_OUT: Record<string, string> = {
  external: 'it is external',
  outside: 'it is outside the checkout',
  'earlier-name': 'it belongs to an earlier name of the project',
  'other-site': "it is another site's",
  lost: 'it is gone, and the data may not open without it',
  unreadable: 'this user cannot read it',
  'no-such-store': 'the copy has no store of its own for it',
  'same-place': 'both sites keep it in one place',
  memory: 'it is only in memory',
  tracked: 'it holds tracked files',
}

export function leftOutText({ name, reason }: Snapshot['leftOut'][number]): string {
  return `${name} (${LEFT_OUT[reason] ?? reason})`
}

/** A manifest may come from a later sitectl, with a kind that is not known here. */
export function snapshotReasonText(reason: Snapshot['cause']): string {
  const texts: Record<SnapshotReason['kind'], string> = {
    asked: 'on request',
    clean: 'before clean',
    reset: 'before --reset-init',
    restore: `before the restore of ${reason.snapshot}`,
    remove: 'before the site was removed',
    down: 'before down',
    wipe: 'before removing volumes',
    init: 'before init runs again',
    image: `before ${abridge([reason.services ?? []].flat().map(String))} may start on another image`,
  }
  return Object.hasOwn(texts, reason.kind) ? texts[reason.kind as SnapshotReason['kind']] : reason.kind
}

export function savedLines({ name, bytes, stores, automatic, cause, leftOut, folder }: Snapshot): Line[] {
  const wayBack = cause.folderGone
    ? `Get it back, in a checkout of the site: ${commandText(['sitectl', 'snapshot', 'import', folder])} && sitectl snapshot restore ${name}`
    : `Get it back: sitectl ${automatic ? 'undo' : `snapshot restore ${name}`}`
  return [
    `Saved the snapshot ${name}: ${abridge(stores.map((store) => store.name))} (${size(bytes)})`,
    ...leftOut.map((each) => paint('dim', `  Left out: ${leftOutText(each)}`)),
    adviceLine(wayBack),
    ...(cause.kind === 'clean' ? [adviceLine(`Delete it too: sitectl snapshot delete ${name}`)] : []),
  ]
}
