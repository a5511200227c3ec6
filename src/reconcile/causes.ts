import type { CacheKey } from '../cache/entry.js'
import type { ArtifactFault, ArtifactUpdate } from '../site/artifacts/kind.js'
import type { ServiceGroup } from '../site/health/health.js'
import type { BuildReason } from '../site/images/build-reason.js'
import type { Move } from './moves/move.js'

export type ConditionType = 'Initialized' | 'ImagesAvailable' | 'Ready' | 'Reconciled'

/** What a receipt has a fingerprint of. */
export type ReceiptSubject = 'service' | 'project' | 'variables' | 'image' | 'volume' | 'network' | 'container'

/** Why a container is restarted, rerun or replaced, although Compose would leave it. */
export type RemedyReason =
  | { kind: 'replaced-artifact' | 'inline-content' | 'moved' | 'other-checkout' | 'lost-network' }
  | { kind: 'mount-replaced' | 'mount-edited' | 'mount-gone' | 'one-shot-files'; path: string }
  | { kind: 'lost-namespace' | 'new-address' | 'dependency-restarted'; service: string }

/** Why a snapshot is made. It goes into the manifest, and starts an automatic one's name. */
export type SnapshotReason =
  | { kind: 'asked' | 'clean' | 'reset' | 'down' | 'wipe' | 'init' }
  | { kind: 'restore'; snapshot: string }
  | { kind: 'image'; services: string[] }
  | { kind: 'remove'; folderGone: boolean }

/** Why a step is planned, or a condition is false. ui/causes.ts puts it into words. */
export type Cause =
  | { kind: 'artifact'; path: string; fault: ArtifactFault }
  | { kind: 'artifact-update'; path: string; update: ArtifactUpdate }
  | { kind: 'volume-missing'; volume: string }
  | { kind: 'init-unfinished' | 'first-start' | 'model-pending' | 'may-build' }
  | { kind: 'build'; service: string; reason: BuildReason }
  | ({ kind: 'health' } & ServiceGroup)
  | { kind: 'remedy'; reason: RemedyReason; services: string[] }
  | { kind: 'old-dependencies'; service: string; paths: string[] }
  | { kind: 'old-image'; services: string[] }
  | { kind: 'changed'; subject: ReceiptSubject; name: string; change: 'changed' | 'new' | 'gone' }
  | { kind: 'key-changed'; part: keyof CacheKey }
  | {
      kind:
        | 'no-entry'
        | 'entry-expired'
        | 'unclaimed'
        | 'keys-unrecorded'
        | 'forced'
        | 'build-asked'
        | 'always-builds'
        | 'part-started'
    }
  | { kind: 'follows'; step: string }
  | { kind: 'up-flag'; flag: string }
  | { kind: 'provider'; service: string }
  | { kind: 'pull-policy'; service: string; policy: string }
  | { kind: 'mounts-unchecked'; service: string; doubt: string }
  | { kind: 'condition'; type: ConditionType }
  | { kind: 'move'; move: Move }
  | { kind: 'former-project'; project: string }
  | { kind: 'orphans'; services: string[] }
  | { kind: 'detached-data'; stores: string[] }
  | { kind: 'snapshot'; reason: SnapshotReason }
  | { kind: 'restore'; snapshot: string }
  | { kind: 'fork' | 'same-inputs'; source: string }
  | { kind: 'teardown'; project: string }
  | { kind: 'removal'; of: 'init-volume' | 'anonymous-volume' | 'volume' | 'data-folder' | 'artifact' }
  | { kind: 'removal'; of: 'image' | 'old-image' | 'old-snapshot' | 'site' }
  | { kind: 'stopping'; sites: string[] }
