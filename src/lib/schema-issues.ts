import { closest } from 'fastest-levenshtein'
import * as z from 'zod/mini'
import { toDotPath } from 'zod/v4/core'

export interface DescribedIssue {
  path: PropertyKey[]
  problem: string
  advice: string[]
}

const TYPE_WORDS: Record<string, string> = {
  array: 'a list',
  object: 'a map of keys and values',
  string: 'text',
  boolean: 'true or false',
}

/** Puts the most telling of a schema's complaints into words. */
export function describeIssue(schema: z.ZodMiniType, issues: z.core.$ZodIssue[]): DescribedIssue {
  // A misspelt key also makes the right one missing; the misspelling is the cause.
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0]
  if (!issue) return { path: [], problem: 'It is not valid.', advice: [] }
  const { path } = issue
  const subject = toDotPath(path) || 'The file'
  const say = (problem: string, ...advice: string[]): DescribedIssue => ({ path, problem, advice })
  switch (issue.code) {
    case 'unrecognized_keys': {
      const [key = ''] = issue.keys
      const known = knownKeys(schema, path)
      const hint = `Did you mean "${closest(key.slice(0, 100), known)}"?`
      return { path: [...path, key], problem: `Unknown key "${key}". ${hint}`, advice: [`Known: ${known.join(', ')}`] }
    }
    case 'invalid_value': {
      const allowed = issue.values.map(String)
      const hint =
        typeof issue.input === 'string' ? [`Did you mean ${closest(issue.input.slice(0, 100), allowed)}?`] : []
      return say(`${subject} must be one of ${allowed.join(', ')}.`, ...hint)
    }
    case 'invalid_type':
      if (issue.input === undefined) return say(`${subject} is missing.`, `Add "${String(path.at(-1))}" there.`)
      return say(
        `${subject} must be ${TYPE_WORDS[issue.expected] ?? issue.expected}.`,
        ...(issue.expected === 'array' ? ['Start each item on a line of its own with "- ".'] : []),
      )
    case 'too_small':
      return say(`${subject} must not be empty.`)
    default:
      return say(`${subject} ${issue.message}.`)
  }
}

function knownKeys(schema: z.core.$ZodType | undefined, path: PropertyKey[]): string[] {
  if (schema instanceof z.ZodMiniOptional) return knownKeys(schema.def.innerType, path)
  if (schema instanceof z.ZodMiniArray) return knownKeys(schema.def.element, path.slice(1))
  if (!(schema instanceof z.ZodMiniObject)) return []
  const [step, ...rest] = path
  return step === undefined ? Object.keys(schema.shape) : knownKeys(schema.shape[String(step)], rest)
}

/** For another program's data: drops the keys that the schema does not know, and those that Go writes for "unset". */
export function withKnownKeysOnly(schema: z.core.$ZodType | undefined, value: unknown): unknown {
  if (schema instanceof z.ZodMiniOptional) return withKnownKeysOnly(schema.def.innerType, value)
  if (schema instanceof z.ZodMiniArray && Array.isArray(value))
    return value.map((item) => withKnownKeysOnly(schema.def.element, item))
  if (!(schema instanceof z.ZodMiniObject) || typeof value !== 'object' || value === null) return value
  const known = Object.entries(value).filter(
    ([key, item]) => Object.hasOwn(schema.shape, key) && item !== null && item !== '',
  )
  return Object.fromEntries(known.map(([key, item]) => [key, withKnownKeysOnly(schema.shape[key], item)]))
}
