import { unique } from '../lib/lists.js'
import type { Step } from '../reconcile/steps/step.js'
import type { TeardownList } from '../reconcile/teardown/list.js'
import { keptLines } from './kept.js'
import { type Line, paint, size } from './output.js'

/** Data comes first, since nothing can make it again. Nothing is left out. */
export function teardownLines(heading: string, list: TeardownList): Line[] {
  const { data, files, containers, networks, images, snapshots, forgotten, kept } = list
  const sized = [
    ...data,
    ...snapshots.map(({ name, site, bytes }) => ({ kind: 'snapshot', name: `${name} of ${site}`, bytes })),
    // An image that has no name is known by the start of its id.
    ...images.map(({ name, bytes }) => ({ kind: 'image', name: name.replace(/^sha256:(.{12}).*/, '$1'), bytes })),
  ]
  const width = Math.max(...sized.map(({ name }) => name.length))
  const row = (label: string, text: string): string => `  ${label.padEnd(10)}  ${text}`
  const joined = (label: string, names: string[]): string[] => (names.length > 0 ? [row(label, names.join(', '))] : [])
  return [
    paint('bold', heading),
    ...sized.map(({ kind, name, bytes }) => [
      row(kind, `${name.padEnd(width)}  `),
      bytes === undefined ? paint('dim', 'size unknown') : paint('bold', size(bytes)),
    ]),
    ...files.map((path) => row('file', path)),
    ...joined('containers', containers),
    ...joined('networks', networks ?? ["the project's own"]),
    ...joined('contexts', unique(forgotten.flatMap(({ contexts }) => contexts))),
    ...unique(
      forgotten.flatMap(({ record, folderGone }) =>
        record ? [row('record', `of ${record.dir} (${folderGone ? 'the folder is gone' : 'the folder stays'})`)] : [],
      ),
    ),
    ...keptLines(kept),
    ...savingLines(list),
  ]
}

/** What a `remove` or `prune` has done. */
export function removedLine(steps: Step[]): Line {
  const counted = (kind: Step['kind'], word: string): string[] => {
    const count = steps.filter((step) => step.kind === kind).length
    return count > 0 ? [`${count} ${word}${count === 1 ? '' : 's'}`] : []
  }
  const sites = steps.flatMap((step) => (step.kind === 'forget' ? [step.site] : []))
  const parts = [...sites, ...counted('remove-image', 'image'), ...counted('remove-snapshot', 'old snapshot')]
  return `Removed ${new Intl.ListFormat('en').format(parts)}.`
}

function savingLines({ isSaved, forgotten }: TeardownList): Line[] {
  if (!isSaved) return []
  const gone = forgotten.filter(({ folderGone }) => folderGone)
  if (gone.length === 0) return ['A snapshot of the data is saved first, and sitectl undo brings it back.']
  const locked = gone.flatMap(({ site, record }) => (record?.secrets.length ? [site] : []))
  return [
    'A snapshot of the data is saved first. Any checkout of the site can import it, until a prune after 30 days.',
    ...(locked.length > 0
      ? [`It lacks the generated secrets of ${locked.join(', ')}, which went with the folder.`]
      : []),
  ]
}
