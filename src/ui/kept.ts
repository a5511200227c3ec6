import type { Kept } from '../reconcile/teardown/choose.js'
import type { Spared } from '../reconcile/teardown/spared.js'
import { storeLabel } from '../site/data/credentials.js'
import { type Line, paint } from './output.js'

export function keptLines(kept: (Kept | Spared)[]): Line[] {
  return keptDocuments(kept).map(({ kind, target, reason }) => [
    paint('green', 'Kept: '),
    `${kind} ${target} (${reason})`,
  ])
}

export function keptDocuments(kept: (Kept | Spared)[]): { kind: string; target: string; reason: string }[] {
  return kept.map((each) => ({ ...each, reason: reasonText(each.reason) }))
}

function reasonText(reason: Spared['reason']): string {
  switch (reason.kind) {
    case 'external':
      return 'it is external'
    case 'maybe-external':
      return 'it may be external, which cannot be told until the Compose file loads'
    case 'not-created-here':
      return 'this project did not create it'
    case 'unused':
      return 'the Compose file no longer uses it'
    case 'not-init':
      return 'it is not an init volume'
    case 'other-daemon':
      return 'it is on another Docker daemon'
    case 'undeclared-folder':
      return 'it holds data, and data_folders does not list it'
    case 'outside':
      return 'it leads out of the checkout'
    case 'tracked':
      return 'git tracks it'
    case 'edited':
      return 'it was edited'
    case 'misplaced':
      return 'it is not what the definition declares'
    case 'other-project':
      return `it belongs to the project ${reason.project}`
    case 'other-site':
      return `the site in ${reason.dir} uses it`
    case 'other-container':
      return `the container ${reason.container} uses it`
    case 'renamed':
      return `its folder is now ${reason.dir}`
    case 'moved':
      return 'its folder was moved, and its repository still exists'
    case 'out-of-reach':
      return 'its folder may be on a disk that is unplugged; sitectl remove takes it all the same'
    case 'earlier-project':
      return `it still has data as ${reason.project}, which is a site of its own to remove`
    case 'opens-data':
      return `the ${storeLabel(reason.store)} survives and needs it`
  }
}
