import { abridge, commandText } from '../lib/text.js'
import type { Snapshot } from '../snapshots/library.js'
import type { RestoreOptions, RestorePreview, RestoreResult } from '../workflows/snapshots/restore.js'
import { adviceLine } from './advice.js'
import { outcomeDocument, urlLines } from './outcome.js'
import { GOOD, type Line, paint, size, tell } from './output.js'
import { type Consent, requireConsent } from './prompts.js'
import { snapshotReasonText } from './saved.js'
import { planLines, stepDocuments } from './steps.js'
import { tableLines } from './table.js'

export function snapshotDocument(snapshot: Snapshot): object {
  const { name, automatic, cause, createdAt, bytes, stores, git, leftOut, folder } = snapshot
  return {
    name,
    automatic,
    cause: snapshotReasonText(cause),
    createdAt,
    bytes,
    stores: stores.map((store) => store.name),
    git,
    leftOut,
    folder,
  }
}

export function snapshotTable(snapshots: Snapshot[]): Line[] {
  if (snapshots.length === 0) return ['No snapshots yet. Make one with: sitectl snapshot save']
  const rows = snapshots.map((each) => [
    each.name,
    localTime(each.createdAt),
    size(each.bytes),
    each.importedAt ? 'imported' : each.cause.kind === 'restore' ? 'before a restore' : snapshotReasonText(each.cause),
  ])
  return tableLines(['NAME', 'MADE', 'SIZE', 'WHY'], rows)
}

export function leftLines(left: Snapshot[]): Line[] {
  const [first] = left
  if (!first) return []
  return [
    '',
    'Deleted checkouts of this repository have left these:',
    ...left.map(({ folder, site }) => `  ${site.project}: ${folder}`),
    adviceLine(`To use one here: ${commandText(['sitectl', 'snapshot', 'import', first.folder])}`),
  ]
}

export function confirmRestore(consent: Consent): RestoreOptions['confirm'] {
  return async (preview) => {
    tell([...restoreLines(preview), ''])
    const isSaved = preview.steps.some(({ kind }) => kind === 'snapshot')
    await requireConsent(
      isSaved ? "Replace it? Today's data is saved first." : "Replace it? Today's data is not saved.",
      consent,
    )
  }
}

export function restoreResultLines(result: RestoreResult, dryRun: boolean): Line[] {
  const { snapshot, plan, steps, outcome } = result
  if (dryRun) return [...restoreLines(result), '', ...planLines(steps)]
  const images = plan.otherImages.flatMap(({ service, image }) => ['--image', `${service}=${image}`])
  const unmounted = plan.stores.filter(({ kind, inUse }) => kind === 'volume' && !inUse).map(({ name }) => name)
  return [
    [GOOD, ` Restored ${snapshot.name}: ${abridge(plan.stores.map(({ name }) => name))}`],
    ...mismatchLines(result),
    ...(unmounted.length > 0 ? [paint('yellow', `Restored, but no service mounts it now: ${abridge(unmounted)}`)] : []),
    ...(outcome ? urlLines(outcome.urls) : []),
    ...plan.otherImages.map(({ service, image }) =>
      paint('yellow', `The site stays stopped: ${image} wrote this data, and ${service} now has another image.`),
    ),
    ...(images.length > 0 ? [adviceLine(`${commandText(['sitectl', 'image', 'set', ...images])} && sitectl up`)] : []),
    ...(result.fitting
      ? [adviceLine(`Or keep today's image, with the data that it wrote: sitectl snapshot restore ${result.fitting}`)]
      : []),
  ]
}

export function restoreDocument({ snapshot, plan, steps, outcome, elsewhere }: RestoreResult, dryRun: boolean): object {
  return {
    ...(outcome && outcomeDocument(outcome)),
    dryRun,
    snapshot: snapshotDocument(snapshot),
    restored: plan.stores.map(({ name }) => name),
    skipped: plan.skipped,
    untouched: plan.untouched.map(({ name }) => name),
    elsewhere,
    otherImages: plan.otherImages,
    started: outcome !== undefined,
    steps: stepDocuments(steps),
  }
}

function restoreLines(preview: RestorePreview): Line[] {
  const { snapshot, plan } = preview
  const { name, createdAt, cause, git } = snapshot
  return [
    paint('bold', `The snapshot ${name} replaces:`),
    ...[...plan.stores.map((store) => store.name), ...plan.credentials].map((each) => `  ${each}`),
    `It was made ${localTime(createdAt)}, ${snapshotReasonText(cause)}${git?.branch ? `, on the branch ${git.branch}` : ''}.`,
    ...mismatchLines(preview),
  ]
}

function mismatchLines({ snapshot: { name, git }, plan: { skipped, untouched }, elsewhere }: RestorePreview): Line[] {
  const where = git?.branch ? `On the branch ${git.branch}` : 'Once the site has it'
  return [
    ...(skipped.length > 0
      ? [
          paint('yellow', `Not restored, since the site has no such store: ${abridge(skipped)}`),
          adviceLine(`${where}: sitectl snapshot restore ${name}`),
        ]
      : []),
    ...elsewhere.flatMap(({ snapshot, stores }) => [
      paint('yellow', `Not restored, since an earlier step deleted it: ${abridge(stores)}`),
      adviceLine(
        `Get it back: ${commandText(['sitectl', 'snapshot', 'restore', snapshot, ...stores.flatMap((store) => ['--only', store])])}`,
      ),
    ]),
    ...(untouched.length > 0 ? [paint('yellow', `Left as it is: ${abridge(untouched.map(({ name }) => name))}`)] : []),
  ]
}

function localTime(time: string): string {
  return new Date(time).toLocaleString('sv-SE').slice(0, 16)
}
