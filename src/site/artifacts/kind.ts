import type { BigIntStats } from 'node:fs'
import type { InitArtifact } from '../../plugins/artifact-schema.js'

export type ArtifactFault = 'missing' | 'empty' | 'folder' | 'not-folder' | 'other-user'

export type RenewalReason = 'unreadable' | 'expiry' | 'key' | 'hosts' | 'authority'

/** What a file that is there still needs. Unlike a fault, this is no reason to run the init commands again. */
export type ArtifactUpdate =
  { kind: 'keys'; blank: string[]; gained: string[] } | { kind: 'renewal'; reason: RenewalReason }

export interface Artifact extends InitArtifact {
  /** Absolute, as Compose names it. */
  file: string
  /** Taken from the Compose model rather than declared. */
  inferred: boolean
  fault: ArtifactFault | undefined
  update?: ArtifactUpdate
  /** Set for a certificate's key: the path of that certificate. */
  keyOf?: string
  /** How a copied env file compares with its example. */
  exampleKeys?: {
    had: string[]
    gained: string[]
    /** Set when no record tells whether the keys that it lacks are new, or were removed. */
    undecided?: string[]
  }
  /** Changes when the file is replaced. */
  stamp: string
}

/** An artifact, or a generated key in one, that may open the site's data. */
export interface Credential {
  /** PATH:KEY for a key. */
  path: string
  /** `example` is set while the whole file is gone. */
  key?: { name: string; file: string; example?: string }
  /** Of what it holds now. Absent when it is gone. */
  fingerprint: string | undefined
  /** Each init gives it another value. */
  generated: boolean
  /** The fingerprint that it would have after an init, where that is known. */
  remade?: string
  /** It holds the placeholder from its example, as after that was copied over the file. */
  isPlaceholder?: boolean
}

/** What a kind needs to know of the site. Paths are absolute. */
export interface ArtifactUses {
  dir: string
  /** The files from which Compose takes its variables. */
  envFiles: string[]
  /** The files behind any secret, and behind those of databases. */
  secretFiles: string[]
  databaseSecretFiles: string[]
  hasInitCommands: boolean
  /** What each copy held when it was made. */
  copies: Record<string, string>
}

export interface WriteContext extends ArtifactUses {
  /** Every declared artifact. */
  declared: string[]
  /** The real paths that services of any profile mount. */
  mounted: string[]
}

export type Write = (content: string | Buffer, mode: number) => void

/** One way in which an artifact comes to be. */
export interface ArtifactKind {
  /** Whether it may hold a secret value that data depends on. */
  isSecret(artifact: Artifact, uses: ArtifactUses): boolean
  /** Judges a file that exists. Without this, only an empty one is at fault. */
  faultOf?(artifact: InitArtifact, stats: BigIntStats, dir: string): ArtifactFault | undefined
  /** Judges a file that has no fault. */
  updateOf?(artifact: InitArtifact, dir: string): ArtifactUpdate | undefined
  /** Throws for what would make writing it fail. */
  check?(artifact: Artifact, dir: string): void
  /** Writes it before the model is loaded, which may need it. Returns a copy's fingerprint. */
  writeFirst?(artifact: Artifact, uses: ArtifactUses, write: Write): string | undefined
  /** Writes it, or sets its mode, once it is known what the services mount and that no data needs an older value. */
  writeLast?(artifact: Artifact, context: WriteContext, write: Write): Promise<void> | void
  /** Whether the user has made it their own, so that it cannot be made again. */
  isEdited?(artifact: Artifact, uses: ArtifactUses): boolean
  credentials?(artifact: Artifact, uses: ArtifactUses): Credential[]
}
