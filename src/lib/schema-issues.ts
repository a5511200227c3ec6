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
  record: 'a map of keys and values',
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
}

/** Puts the most telling of a schema's complaints into words. */
export function describeIssue(schema: z.ZodMiniType, issues: z.core.$ZodIssue[]): DescribedIssue {
  // A misspelt key also makes the right one missing; the misspelling is the cause.
  const all = issues.flatMap(ofMeantForm)
  const issue = all.find(({ code }) => code === 'unrecognized_keys') ?? all[0]
  if (!issue) return { path: [], problem: 'It is not valid.', advice: [] }
  const { path } = issue
  const subject = toDotPath(path) || 'The file'
  const say = (problem: string, ...advice: string[]): DescribedIssue => ({ path, problem, advice })
  switch (issue.code) {
    case 'unrecognized_keys': {
      const [key = ''] = issue.keys
      const known = knownKeys(schema, path)
      const hint = `Did you mean "${closest(key.slice(0, 100), known)}"?`
      const advice = [`Known: ${known.join(', ')}`, 'If the key is spelled right, a newer sitectl may know it.']
      return { path: [...path, key], problem: `Unknown key "${key}". ${hint}`, advice }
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
      return say(
        `${subject} must ${typeof issue.input === 'number' ? `be at least ${issue.minimum}` : 'not be empty'}.`,
      )
    case 'too_big':
      return say(`${subject} must be at most ${issue.maximum}.`)
    case 'invalid_key':
      return say(`The name of ${subject} ${issue.issues[0]?.message}.`)
    case 'invalid_union': {
      // Without words of its own, a union has the library's.
      const forms = issue.errors.flat().flatMap((each) => (each.code === 'invalid_type' ? each.expected : []))
      const fallback = `must be ${forms.map((form) => TYPE_WORDS[form] ?? form).join(', or ')}`
      return say(`${subject} ${issue.message.startsWith('must') ? issue.message : fallback}.`)
    }
    default:
      return say(`${subject} ${issue.message}.`)
  }
}

/** Where a value may take several forms and is a map, the complaints about that form say the most. */
function ofMeantForm(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== 'invalid_union' || Array.isArray(issue.input)) return [issue]
  const meant = issue.errors.find(
    (form) => !form.some(({ code, path }) => code === 'invalid_type' && path.length === 0),
  )
  return meant?.flatMap((inner) => ofMeantForm({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue]
}

function knownKeys(schema: z.core.$ZodType | undefined, path: PropertyKey[]): string[] {
  if (schema instanceof z.ZodMiniOptional) return knownKeys(schema.def.innerType, path)
  if (schema instanceof z.ZodMiniArray) return knownKeys(schema.def.element, path.slice(1))
  if (schema instanceof z.ZodMiniRecord) return knownKeys(schema.def.valueType, path.slice(1))
  if (schema instanceof z.ZodMiniUnion) return schema.def.options.flatMap((form) => knownKeys(form, path))
  if (schema instanceof z.ZodMiniPipe) return knownKeys(schema.def.out, path)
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
