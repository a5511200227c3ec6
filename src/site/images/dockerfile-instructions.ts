const WORD = /(?:\\.|"(?:\\.|[^"\\])*"|'[^']*'|\S)+/g
const HEREDOC = /^\d*<<(-?)([^<]+)$/
const ESCAPE_DIRECTIVE = /^(#[ \t]*\w+[ \t]*=.*\r?\n)*?#[ \t]*escape[ \t]*=[ \t]*`/i

export interface Instruction {
  /** In upper case. */
  keyword: string
  /** The leading `--name=value` words, without their quotes. */
  flags: { name: string; value: string }[]
  /** What follows the flags, on one line. */
  text: string
  /** Whether it is the instruction after an ONBUILD. */
  onbuild: boolean
}

/**
 * Splits a Dockerfile into instructions, and skips the bodies of heredocs. A repeat `up` runs this, and dockerfile-ast
 * would add about 15 ms to it. That library also loses the sources after a comment, and spaces in the JSON form.
 */
export function instructionsOf(dockerfile: string): Instruction[] {
  const text = dockerfile.replace(/^\ufeff/, '')
  const continuation = ESCAPE_DIRECTIVE.test(text) ? /`[ \t]*$/ : /\\[ \t]*$/
  const lines = text.split(/\r?\n/)
  const instructions: Instruction[] = []
  let joined = ''
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? ''
    if (/^\s*(#|$)/.test(line)) continue
    joined += line.replace(continuation, '')
    if (continuation.test(line)) continue
    const instruction = parse(joined)
    instructions.push(instruction)
    joined = ''
    for (const isEnd of heredocEnds(instruction)) {
      // Without its end, it was no heredoc.
      const end = lines.findIndex((each, other) => other > index && isEnd(each))
      index = Math.max(index, end)
    }
  }
  return joined.trim() === '' ? instructions : [...instructions, parse(joined)]
}

/** Splits at spaces outside quotes, and keeps the quotes. */
export function wordsOf(text: string): string[] {
  return text.match(WORD) ?? []
}

function parse(line: string): Instruction {
  const [, onbuild, keyword = '', rest = ''] = /^\s*(onbuild\s+)?(\S+)\s*(.*)/is.exec(line) ?? []
  const flags: Instruction['flags'] = []
  let text = rest.trimEnd()
  while (text.startsWith('--')) {
    const [word = text] = wordsOf(text)
    const [name = '', ...value] = unquoted(word.slice(2)).split('=')
    flags.push({ name, value: value.join('=') })
    text = text.slice(word.length).trimStart()
  }
  return { keyword: keyword.toUpperCase(), flags, text, onbuild: onbuild !== undefined }
}

function heredocEnds({ keyword, text }: Instruction): ((line: string) => boolean)[] {
  if (!text.includes('<<') || !['RUN', 'COPY', 'ADD'].includes(keyword)) return []
  return wordsOf(text.replace(/(<<-?)\s+/g, '$1')).flatMap((word) => {
    const [, dash, marker] = HEREDOC.exec(word) ?? []
    if (marker === undefined) return []
    const end = unquoted(marker).replaceAll('\\', '')
    return [(line: string) => (dash ? line.replace(/^\t+/, '') : line) === end]
  })
}

function unquoted(word: string): string {
  return word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2')
}
