import { isMap, isSeq } from 'yaml'
import { SitectlError } from '../lib/errors.js'
import { shortPath } from '../lib/files.js'
import { readTextFile } from '../lib/text-file.js'
import { offsetOf, parseYaml, type YamlFile } from '../lib/yaml-file.js'
import type { Site } from '../site/site.js'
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
export function definitionLocator({ checkout, definition, source }: Site): (keys: Keys) => [Keys, string | null] {
  const [file] = readSources(checkout.dir, source?.endsWith('.yaml') ? [source] : [])
  const list = file?.document.get('create_definitions')
  const index = isSeq(list) ? list.items.findIndex((item) => isMap(item) && item.get('name') === definition.name) : 0
  return (keys) => {
    const path = ['create_definitions', Math.max(index, 0), ...keys]
    return [path, file ? file.placeOf(offsetOf(file.document, path)) : (source ?? null)]
  }
}
