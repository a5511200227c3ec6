/** Why a service's image is built. */
export type BuildReason =
  | { kind: 'missing' | 'other-image'; image: string }
  | { kind: 'always' | 'override-args' | 'unfinished' | 'recipe' | 'files' | 'files-unrecorded' }
  | { kind: 'files-unchecked'; doubt: string }
  | { kind: 'base'; base: string }
