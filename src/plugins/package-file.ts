import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import * as z from 'zod/mini'
import { messageOf } from '../lib/errors.js'
import { readBytesOrEmpty } from '../lib/files.js'
import { invalidFile, readTextFile } from '../lib/text-file.js'

const packageSchema = z.looseObject({
  name: z.optional(z.string()),
  version: z.optional(z.string()),
  dependencies: z.optional(z.record(z.string(), z.string())),
  oclif: z.optional(z.looseObject({ commands: z.optional(z.unknown()) })),
})

export type PackageFile = z.infer<typeof packageSchema>

/** A folder's package.json. A plugin needs none. */
export function readPackageFile(folder: string): PackageFile {
  const file = join(folder, 'package.json')
  const text = readTextFile(file)?.replace(/^\uFEFF/, '') ?? '{}'
  let data: unknown
  try {
    data = JSON.parse(text)
  } catch (error) {
    throw invalidFile(`${file} is not valid JSON: ${messageOf(error)}`, 'Correct the file.')
  }
  const { data: parsed, error } = packageSchema.safeParse(data)
  if (parsed) return parsed
  throw invalidFile(`${file}: ${error.issues[0]?.path.join('.') || 'it'} has the wrong type.`, 'Correct the file.')
}

/** Without a path, it is not installed. */
export interface Dependency {
  from: string
  version?: string
  path?: string
}

/** The package's dependencies, as Node would find them. */
export function dependenciesOf(folder: string): Record<string, Dependency> {
  const { resolve } = createRequire(join(folder, 'package.json'))
  const find = (name: string, from: string): Dependency => {
    const path = (resolve.paths(`${name}/`) ?? []).map((each) => join(each, name)).find((each) => existsSync(each))
    return { from, path, version: path && readPackageFile(path).version }
  }
  const { dependencies = {} } = readPackageFile(folder)
  return Object.fromEntries(Object.entries(dependencies).map(([name, from]) => [name, find(name, from)]))
}

/** oclif then takes the package's ES modules for CommonJS. `plugins install ./FOLDER` removes the mark from its copy. */
export function hasHarmfulMark(folder: string): boolean {
  const { type, oclif } = readPackageFile(folder)
  return type === 'module' && Boolean(oclif?.commands) && readBytesOrEmpty(join(folder, 'package.json'))[0] === 0xef
}
