import { usageError } from '../lib/errors.js'
import { findPlugin, isFolderReference } from '../plugins/find.js'
import { listPlugins } from '../plugins/list.js'
import type { Plugin } from '../plugins/plugin.js'
import type { CreateDefinition } from '../plugins/schema.js'
import { chooseDefinition } from '../site/site.js'
import { askChoice, askText } from '../ui/prompts.js'

export interface CreateAnswers {
  plugin: Plugin
  definition: CreateDefinition
  path: string
}

export interface Given {
  kind: string | undefined
  path: string | undefined
  interactive: boolean
  signal: AbortSignal
}

/** Takes what was typed, and asks for the rest where it can. */
export async function completeCreateAnswers({ kind, path, interactive, signal }: Given): Promise<CreateAnswers> {
  if (!interactive && (!kind || !path)) {
    throw usageError(
      `${kind ? '--path' : 'The plugin'} is missing.`,
      'Usage: sitectl create PLUGIN[/DEFINITION] --path DIR',
      'See the plugins: sitectl plugins',
    )
  }
  if (kind && isFolderReference(kind))
    throw usageError(`${kind} is a folder, not a plugin's name.`, 'Link it first: sitectl plugins link FOLDER')
  const [pluginName = '', typedDefinition] = (kind ?? (await askPlugin(signal))).split(/\/(.*)/)
  const plugin = await findPlugin(pluginName, process.cwd())
  const asks = interactive && !typedDefinition && plugin.definitions.length > 1
  const name = asks ? await askDefinition(plugin, signal) : typedDefinition || undefined
  const definition = chooseDefinition(plugin.definitions, name, `The plugin ${plugin.name}`)
  return {
    plugin,
    definition,
    path: path ?? (await askText('Which folder should the site go in?', `./${plugin.name}`, signal)),
  }
}

async function askPlugin(signal: AbortSignal): Promise<string> {
  const usable = (await listPlugins()).flatMap((plugin) =>
    plugin.error || plugin.definitions.length === 0 ? [] : [plugin],
  )
  return askChoice(
    'Which kind of site?',
    usable.map(({ name, description }) => ({ value: name, description })),
    signal,
  )
}

function askDefinition({ definitions }: Plugin, signal: AbortSignal): Promise<string> {
  const defaultFirst = definitions.toSorted((a, b) => Number(b.default ?? false) - Number(a.default ?? false))
  return askChoice(
    'Which definition?',
    defaultFirst.map(({ name, description = '' }) => ({ value: name, description })),
    signal,
  )
}
