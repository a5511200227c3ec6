import { SitectlError } from '../lib/errors.js'
import { BAD, GOOD, type Line } from '../ui/output.js'
import type { PluginUpdate } from '../workflows/update-plugins.js'
import type { Invocation } from './invocation.js'

/** Shows what became of each plugin, and returns the `--json` document. Throws if any failed. */
export function reportUpdates(invocation: Invocation, updates: PluginUpdate[]): object {
  const hasNewVersion = updates.some(({ from, to }) => from !== to)
  invocation.show([
    ...(updates.length > 0 ? updates.map(updateLine) : ['No plugin is installed.']),
    ...(hasNewVersion ? ['To move a site to the new version, run this in its folder: sitectl upgrade'] : []),
  ])
  const result = { plugins: updates.map(({ name, from, to, error }) => ({ name, from, to, error: error?.message })) }
  const errors = updates.flatMap(({ error }) => error ?? [])
  if (errors.length === 0) return result
  throw new SitectlError('Not every plugin could be installed again.', {
    code: 'PluginInstallFailed',
    details: errors.flatMap(({ message, details }) => [message, ...details]),
    advice: errors[0]?.advice,
    result,
  })
}

function updateLine({ name, tag, from = 'no version', to = from, error }: PluginUpdate): Line {
  if (error) return [BAD, ` ${name} stays at ${from}.`]
  if (from !== to) return [GOOD, ` ${name} went from ${from} to ${to}.`]
  return [GOOD, ` ${name} is at ${to}, ${tag ? `the newest for "${tag}"` : 'from a tarball or a folder'}.`]
}
