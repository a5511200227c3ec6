import type { TeardownList } from '../reconcile/teardown/list.js'
import { keptLines } from './kept.js'
import { type Line, paint, size } from './output.js'

/** Data comes first, since nothing can make it again. Nothing is left out. */
export function teardownLines(heading: string, { data, files, containers, kept, isSaved }: TeardownList): Line[] {
  const width = Math.max(...data.map(({ name }) => name.length))
  const row = (label: string, text: string): string => `  ${label.padEnd(10)}  ${text}`
  return [
    paint('bold', heading),
    ...data.map(({ kind, name, bytes }) => [
      row(kind, `${name.padEnd(width)}  `),
      bytes === undefined ? paint('dim', 'size unknown') : paint('bold', size(bytes)),
    ]),
    ...files.map((path) => row('file', path)),
    ...(containers.length > 0 ? [row('containers', containers.join(', '))] : []),
    row('networks', "the project's own"),
    ...keptLines(kept),
    ...(isSaved ? ['A snapshot of the data is saved first, and sitectl undo brings it back.'] : []),
  ]
}
