/** Set for a definition's commands to the checkout whose lock their parent holds. */
const HELD_LOCK_VARIABLE = 'SITECTL_LOCK_HELD'

/** Whether this process was started by a definition command of this same checkout. */
export function isNestedRun(checkoutDir: string): boolean {
  return heldLocks().includes(checkoutDir)
}

export function withHeldLock(env: NodeJS.ProcessEnv, checkoutDir: string): NodeJS.ProcessEnv {
  return { ...env, [HELD_LOCK_VARIABLE]: [...heldLocks(), checkoutDir].join('\n') }
}

function heldLocks(): string[] {
  return process.env[HELD_LOCK_VARIABLE]?.split('\n') ?? []
}
