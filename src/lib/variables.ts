/**
 * Fills in `$A`, `${A}` and the forms with `-`, `+` and `?`, which Dockerfiles and Compose share.
 * Other forms, such as `${A#b}`, stay as they are.
 */
export function expandVariables(text: string, lookUp: (name: string) => string | undefined): string {
  return text.replace(
    /\$(\w+)|\$\{(\w+)(?:(:?)([-+?])((?:[^{}]|\{\w+\})*))?\}/g,
    (_all, bare, braced, colon, operator, word) => {
      const value = lookUp(bare ?? braced)
      const isSet = colon ? Boolean(value) : value !== undefined
      if (operator === (isSet ? '+' : '-')) return expandVariables(word, lookUp)
      return value ?? ''
    },
  )
}
