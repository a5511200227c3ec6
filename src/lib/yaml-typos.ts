export interface YamlTypo {
  offset: number
  problem: string
  advice: string
}

const TYPOS: [RegExp, string, string][] = [
  [/^```/m, 'a Markdown code fence is not YAML.', 'Remove the lines of backticks.'],
  [
    /^ *(?:- +)?(?:-|[\w.-]+:)?[\u00A0\u2007\u202F\u3000]/m,
    'this line has a no-break or wide space, as text copied from a web page does.',
    'Replace each with an ordinary space.',
  ],
]

/** Compose breaks a line there and the parser here does not, so the two would read different files. */
export function findLoneReturn(text: string): YamlTypo | undefined {
  const offset = text.search(/\r(?!\n)/)
  if (offset === -1) return undefined
  return { offset, problem: 'a line ends in CR alone.', advice: 'Save the file with LF or CRLF line ends.' }
}

/** A cause that the eye misses, for a file that has been refused. In a valid one, the same may be part of a value. */
export function findTypo(text: string): YamlTypo | undefined {
  const found = TYPOS.map(([pattern, problem, advice]) => ({ offset: text.search(pattern), problem, advice }))
  return found.find(({ offset }) => offset !== -1)
}
