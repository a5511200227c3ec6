import * as z from 'zod/mini'
import { SitectlError } from '../lib/errors.js'
import { invalidFile } from '../lib/text-file.js'
import { readYaml } from '../lib/yaml-file.js'
import { editContext } from '../state/context-edit.js'
import { type Context, contextSchema, type SavedConfig } from '../state/context-schema.js'
import { updateConfig, withContext } from '../state/context-store.js'

const text = z.optional(z.string())

const goContextSchema = z.extend(z.partial(contextSchema), {
  name: z.string(),
  type: z.optional(z.enum(['local', 'remote', ''])),
  'ssh-port': z.optional(z.string().check(z.regex(/^\d*$/, { error: 'must be a number' }))),
  'project-name': text,
  'docker-socket': text,
})
const goConfigSchema = z.looseObject({ 'current-context': text, contexts: z.optional(z.array(goContextSchema)) })

export interface ImportReport {
  imported: string[]
  skipped: { name: string; reason: string }[]
  warnings: string[]
}

/** Copies the Go sitectl's contexts. Its file is only read, and a context that exists here already is kept. */
export async function importGoConfig(file: string): Promise<ImportReport> {
  const source = readYaml(file, goConfigSchema)
  if (!source)
    throw invalidFile(`${file} does not exist.`, "Name the Go sitectl's config file: sitectl config import FILE")
  const report: ImportReport = { imported: [], skipped: [], warnings: [] }
  const add = (config: SavedConfig, theirs: z.infer<typeof goContextSchema>): SavedConfig => {
    const { name, 'docker-socket': socket } = theirs
    const converted = config.contexts.some((each) => each.name === name)
      ? 'a context of that name exists'
      : convert(theirs)
    if (typeof converted === 'string') {
      report.skipped.push({ name, reason: converted })
      return config
    }
    report.imported.push(name)
    if (socket && socket !== '/var/run/docker.sock') {
      report.warnings.push(
        `${name} used the socket ${socket}. Choose that daemon with DOCKER_HOST or a Docker context.`,
      )
    }
    return withContext(config, converted, !config['current-context'] && source['current-context'] === name)
  }
  await updateConfig((config) => (source.contexts ?? []).reduce(add, config))
  return report
}

/** The context, or why there can be none. */
function convert(theirs: z.infer<typeof goContextSchema>): Context | string {
  if (!theirs['project-dir']) return 'it has no project-dir'
  const remote = theirs.type === 'remote'
  try {
    return editContext(theirs.name, undefined, {
      // The Go sitectl writes ssh settings into local contexts too.
      ...Object.fromEntries(Object.entries(theirs).filter(([key]) => remote || !key.startsWith('ssh-'))),
      type: remote ? 'remote' : 'local',
      plugin: theirs.plugin === 'core' ? undefined : theirs.plugin,
      'compose-project-name': theirs['compose-project-name'] || theirs['project-name'],
      'ssh-port': (remote && Number(theirs['ssh-port'])) || undefined,
    })
  } catch (error) {
    if (error instanceof SitectlError) return error.message
    throw error
  }
}
