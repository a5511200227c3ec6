import type { KeepReason } from './choose.js'

/** What `remove` or `prune` leaves in place, beyond the data and files that a clean would keep. */
export interface Spared {
  kind: 'image' | 'network' | 'project' | 'record' | 'site'
  target: string
  reason:
    | KeepReason
    | { kind: 'moved' | 'out-of-reach' }
    | { kind: 'renamed'; dir: string }
    | { kind: 'earlier-project'; project: string }
}
