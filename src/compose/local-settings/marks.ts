/** Ends each of sitectl's lines. People add to the end of a file, and what they add must stay theirs. */
export const MARK = ' set by sitectl'
export const OWN_MARK = `${MARK} for this checkout`
