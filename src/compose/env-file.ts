import { readFileSync } from 'node:fs'
import { statIfPresent, unlessMissing } from '../lib/files.js'
import { expandVariables } from '../lib/variables.js'

// Compose has a dialect of its own, which dotenv parsers misread: "KEY: value", bare keys, values built on earlier ones.
const ASSIGNMENT =
  /(?<=^|\n)[ \t]*(?:export[ \t]+)?([\p{L}\p{N}_.[\]-]+)[ \t]*[=:][ \t]*(?:"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|([^\n]*))/gsu
/** Each line can double the one before it. */
const LONGEST_VALUE = 64 * 1024

/** The variables of these env files, as Compose reads them in the shell `env`. Whether they are valid is for it to say. */
export function readEnvFiles(files: string[], env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const values = new Map<string, string>()
  const expand = (text: string): string =>
    text
      .split(/\$\$|\\\$/)
      .map((part) => expandVariables(part, (name) => (Object.hasOwn(env, name) ? env[name] : values.get(name))))
      .join('$')
      .slice(0, LONGEST_VALUE)
  for (const file of files.filter((each) => statIfPresent(each)?.isFile())) {
    const text = new TextDecoder().decode(unlessMissing(file, (path) => readFileSync(path)))
    for (const [, name = '', double, single, bare = ''] of text.matchAll(ASSIGNMENT)) {
      const unquoted = double?.replace(/\\(["\\n])/g, (_, mark) => (mark === 'n' ? '\n' : mark))
      values.set(name, single?.replaceAll("\\'", "'") ?? expand(unquoted ?? bare.replace(/ #.*/s, '').trimEnd()))
    }
  }
  return Object.fromEntries(values)
}
