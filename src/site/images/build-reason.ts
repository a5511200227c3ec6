/** Why a service's image is built, or is not available. */
export type BuildReason =
  | { kind: 'missing' | 'other-image' | 'other-checkout' | 'never-pulled' | 'base-image'; image: string }
  | { kind: 'always' | 'override-args' | 'unfinished' | 'recipe' | 'moved' | 'files-unrecorded' }
  | { kind: 'files'; changed?: FileChange }
  | { kind: 'files-unchecked'; doubt: string }
  | { kind: 'base'; base: string }

/** One of the files that differ from those of the last build. */
export interface FileChange {
  /** Relative inside the checkout. */
  path: string
  change: 'changed' | 'new' | 'gone'
  /** How many more differ. */
  others: number
}
