import { usageError } from '../lib/errors.js'
import { holdsSecret } from '../lib/text.js'
import { findPlugin, isFolderReference } from '../plugins/find.js'
import { listPlugins } from '../plugins/list.js'
import type { Plugin } from '../plugins/plugin.js'
import type { CreateDefinition } from '../plugins/schema.js'
import { chooseDefinition } from '../site/site.js'
import { tell } from '../ui/output.js'
import { askChoice, askSecret, askText } from '../ui/prompts.js'
import { checkAnswered, defaultsOf, parseSettings, type Values } from '../workflows/create/options.js'

export interface CreateAnswers {
  plugin: Plugin
  definition: CreateDefinition
  path: string
  values: Values
}

export interface Given {
  kind: string | undefined
  path: string | undefined
  /** Each is KEY=VALUE. */
  settings: string[]
  interactive: boolean
  signal: AbortSignal
}

/** Takes what was typed, and asks for the rest where it can. */
export async function completeCreateAnswers({
  kind,
  path,
  settings,
  interactive,
  signal,
}: Given): Promise<CreateAnswers> {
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
  const typed = parseSettings(settings, definition)
  const folder = path ?? (await askText('Which folder should the site go in?', `./${plugin.name}`, signal))
  const values = interactive ? await askOptions(definition, typed, signal) : typed
  checkAnswered(definition, values)
  return { plugin, definition, path: folder, values }
}

async function askOptions(definition: CreateDefinition, typed: Values, signal: AbortSignal): Promise<Values> {
  const values = { ...typed }
  const defaults = defaultsOf(definition)
  for (const { key, description } of definition.options ?? []) {
    if (Object.hasOwn(typed, key)) continue
    const question = description ? `${description} (${key})` : key
    const ask = async (): Promise<string> =>
      holdsSecret(key)
        ? (await askSecret(question, signal)) || (defaults[key] ?? '')
        : askText(question, defaults[key], signal)
    let answer = await ask()
    while (answer === '' && defaults[key] === undefined) {
      tell([`${key} is required, so it needs a value.`])
      answer = await ask()
    }
    values[key] = answer
  }
  return values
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
