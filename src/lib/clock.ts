// `performance` would do the same, but takes a millisecond to load.
const STARTED_AT = Date.now() + 0.5 - process.uptime() * 1000

/** The time in milliseconds. Unlike `Date.now()`, it does not jump when the machine's clock is set. */
export function steadyNow(): number {
  return Math.round(STARTED_AT + process.uptime() * 1000)
}
