import { homedir } from 'node:os'
import { resolve } from 'node:path'
import { usageError } from '../lib/errors.js'
import { type Context, contextSchema } from './context-schema.js'

export type ContextChanges = { [Key in keyof typeof contextSchema.shape]?: Context[Key] }

/** Applies changes to a context, or makes a new one of them. An empty value clears its key. */
export function editContext(name: string, existing: Context | undefined, changes: ContextChanges): Context {
  const given = Object.entries(changes).filter(([key, value]) => key in contextSchema.shape && value !== undefined)
  const type = changes['ssh-hostname'] ? 'remote' : 'local'
  const merged = Object.entries({ name, type, ...existing, ...Object.fromEntries(given) })
  const draft: ContextChanges = Object.fromEntries(merged.filter(([, value]) => String(value) !== ''))
  check(name, draft)
  const dir = draft['project-dir'] ?? '.'
  const key = draft['ssh-key']
  return contextSchema.parse({
    ...draft,
    'project-dir': draft.type === 'local' ? absolute(dir) : dir,
    ...(key && { 'ssh-key': absolute(key) }),
  })
}

function check(name: string, draft: ContextChanges): void {
  if (!/^[^\s\p{Cc}-][^\p{Cc}]*$/u.test(name))
    throw usageError(`"${name}" cannot name a context.`, 'Start the name with a letter or a digit.')
  const missing = (['ssh-hostname', 'project-dir'] as const).find((key) => draft.type === 'remote' && !draft[key])
  if (missing) throw usageError(`The remote context "${name}" needs ${missing}.`, `Add --${missing}.`)
  const project = draft['compose-project-name']
  if (project !== undefined && !/^[a-z0-9][a-z0-9_-]*$/.test(project)) {
    throw usageError(
      `Compose does not accept the project name "${project}".`,
      'Use lower-case letters, digits, "-" and "_".',
    )
  }
}

function absolute(path: string): string {
  return resolve(path.replace(/^~(?=\/|$)/, homedir))
}
