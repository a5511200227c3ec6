import { join } from 'node:path'
import { mountedHostPaths } from '../../compose/model.js'
import { envKeysIn } from '../../inspect/env-keys.js'
import { readSmallText } from '../../inspect/small-text.js'
import { isWithin, statIfPresent } from '../../lib/files.js'
import { unique } from '../../lib/lists.js'
import { escapeRegExp } from '../../lib/text.js'
import { filesIn } from './examples.js'
import type { Survey } from './survey.js'

const SETTINGS = ['**/*.{yml,yaml,toml,ini,conf,cnf,cfg,properties,env,sql,sh}{,.*}', '**/*{config,settings}*.*']
const MOST_FILES = 2000

/**
 * Whether something other than these keys of the env file holds this value, and so would no longer agree with a random
 * one: another key, a Compose file, or a mounted file.
 */
export function isRepeated(survey: Survey, file: string, value: string, keys: string[]): boolean {
  const { dir, model, preview } = survey
  const literal = escapeRegExp(value)
  // As a whole value, as in a URL or after -p, but not as a key or as part of a name.
  const inValue = new RegExp(String.raw`(?<![\w$./{-]-?)(-p)?${literal}(?![\w./}-]|["']?[ \t]*[:=])`)
  const inFile = new RegExp(
    String.raw`([:=][ \t]*["']?|[ ,[]["']|pass\w* | -p)${literal}(?=["']?[ \t]*([@,;)\]]|$)|["'] )`,
    'im',
  )

  const example = survey.files.find(({ path }) => join(dir, path) === file)?.example
  const own = [file, join(dir, example ?? '')]
  const others = envKeysIn(join(dir, example ?? '')).filter(({ key }) => !keys.includes(key))
  if (others.some(({ written }) => inValue.test(written))) return true

  const isFromFile = (service: string, key: string): boolean =>
    preview.envFiles.some((each) => each.service === service && each.file === file) &&
    keys.includes(key) &&
    !(key in (preview.raw?.services[service]?.environment ?? {}))
  const inModel = Object.entries(model.services).flatMap(
    ([name, { environment = {}, command, entrypoint, healthcheck, build }]) => [
      ...Object.entries(environment).flatMap(([key, text]) => (isFromFile(name, key) ? [] : [text])),
      ...[command ?? [], entrypoint ?? [], healthcheck?.test ?? [], Object.values(build?.args ?? {})].flat(),
    ],
  )
  const inline = Object.values(model.configs ?? {}).map(({ content = '' }) => content)
  if (inModel.some((text) => inValue.test(text ?? ''))) return true

  const mounted = unique(mountedHostPaths(model))
  const files = mounted
    .filter((path) => isWithin(dir, path))
    .flatMap((path) => (statIfPresent(path)?.isDirectory() ? filesIn(path, SETTINGS) : [path]))
  const copied = survey.files.flatMap((each) => (each.example ? [join(dir, each.example)] : []))
  const texts = unique([...copied, ...files])
    .filter((path) => !own.includes(path))
    .slice(0, MOST_FILES)
    .map((path) => readSmallText(path).replace(/^\s*(#|\/\/|--|\*).*/gm, ''))
  return [...inline, ...texts].some((text) => inFile.test(text))
}
