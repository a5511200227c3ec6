import { join } from 'node:path'
import { isMap, isSeq } from 'yaml'
import { SitectlError } from '../lib/errors.js'
import { shortPath } from '../lib/files.js'
import { readTextFile } from '../lib/text-file.js'
import { offsetOf, parseYaml, type YamlFile } from '../lib/yaml-file.js'
import type { Site } from '../site/site.js'
import { SITE_FILE } from '../state/files.js'
import type { RuleResult } from './finding.js'

type Keys = RuleResult['at']

/** Reads these files only to point into them. One that cannot be parsed is Compose's to complain about. */
export function readSources(dir: string, files: string[]): YamlFile[] {
  return files.flatMap((file) => {
    try {
      const text = readTextFile(file)
      return text === undefined ? [] : [parseYaml(shortPath(dir, file), text)]
    } catch (error) {
      if (error instanceof SitectlError) return []
      throw error
    }
  })
}

/** The last file that spells out the most of the path. A service from an included file has no place. */
export function placeInCompose(sources: YamlFile[], keys: Keys): string | null {
  for (let length = keys.length; length >= Math.min(2, keys.length) && length > 0; length--) {
    const source = sources.findLast(({ document }) => document.hasIn(keys.slice(0, length)))
    if (source) return source.placeOf(offsetOf(source.document, keys))
  }
  return null
}

/** Returns a function that gives the whole path, and the place, of keys within the site's definition. */
export function definitionLocator(site: Site): (keys: Keys) => [Keys, string | null] {
  const { checkout, definition, source, locked } = site
  const [file] = readSources(checkout.dir, source && (locked || source.endsWith('.yaml')) ? [source] : [])
  const [siteFile] = readSources(checkout.dir, [join(checkout.dir, SITE_FILE)])
  const list = file?.document.get('create_definitions')
  const index = isSeq(list) ? list.items.findIndex((item) => isMap(item) && item.get('name') === definition.name) : 0
  return (keys) => {
    const added = siteFile && amongAdditions(site, siteFile, keys)
    if (added) return [added, siteFile.placeOf(offsetOf(siteFile.document, added))]
    const path = [...(locked ? ['definition'] : ['create_definitions', Math.max(index, 0)]), ...keys]
    return [path, file ? file.placeOf(offsetOf(file.document, path)) : (source ?? null)]
  }
}

/** The same keys within sitectl.yaml, if they lead to something that it adds. Its items come last in a list. */
function amongAdditions({ definition }: Site, { document }: YamlFile, [key, item, ...rest]: Keys): Keys | undefined {
  if (key === 'commands' && item !== undefined) return document.hasIn([key, item]) ? [key, item, ...rest] : undefined
  if (key !== 'init_artifacts' && key !== 'first_start') return undefined
  const own = document.get(key)
  const index = isSeq(own) ? Number(item) - (definition[key]?.length ?? 0) + own.items.length : -1
  return index >= 0 ? [key, index, ...rest] : undefined
}
