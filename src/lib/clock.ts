/** The time in milliseconds. Unlike `Date.now()`, it does not jump when the machine's clock is set. */
export function steadyNow(): number {
  return Math.round(performance.timeOrigin + performance.now())
}
