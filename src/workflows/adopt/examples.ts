import { basename, dirname, extname, join, relative } from 'node:path'
import { globSync } from 'tinyglobby'
import { statIfPresent } from '../../lib/files.js'
import { unignored } from '../../lib/gitignore.js'
import { ifAllowed } from '../../lib/if-allowed.js'
import { unique } from '../../lib/lists.js'
import { exampleNamesFor, originalOf } from './guesses.js'

const NO_SETTINGS = '**/{node_modules,vendor,venv,test,tests,spec,e2e,fixtures,doc,docs,example,examples,.*}/**/*'
/** Settings of the developer's tools and of other stages, which a local site does not read. */
const NOT_THE_SITES =
  /php(unit|cs|stan|md)|php.cs|psalm|behat|infection|lint|compose[^/]*$|(^|[/._-])(test(ing)?|ci|prod(uction)?|staging|deploy)([/._-]|$)/i
const DEEPEST = 4

export function findExample(file: string): string | undefined {
  if (statIfPresent(file)?.isDirectory()) return undefined
  return exampleNamesFor(basename(file))
    .map((name) => join(dirname(file), name))
    .find((path) => statIfPresent(path)?.isFile())
}

/** The files in these mounted folders that have an example, and that git ignores: each clone is meant to copy them. */
export async function copiesInFolders(dir: string, folders: string[]): Promise<string[]> {
  const examples = folders.flatMap((cwd) => filesIn(cwd, ['**/*{example,sample,dist,template,default}*']))
  const files = unique(examples.flatMap((example) => originalOf(example) ?? [])).filter(
    (file) => !NOT_THE_SITES.test(relative(dir, file)) && ifAllowed(() => findExample(file)),
  )
  const anyNameBeside = (file: string): string => join(dirname(file), `any-name${extname(file)}`)
  const asked = unique([...files, ...files.map(anyNameBeside)]).map((file) => relative(dir, file))
  const seenByGit = new Set((await unignored(dir, asked)).map((path) => join(dir, path)))
  // Where any file is ignored and loaded, as in conf.d or sites, the examples are things to choose from.
  const isOption = (file: string): boolean =>
    !seenByGit.has(anyNameBeside(file)) && /\.d$|^(sites|vhosts)|-(enabled|available)$/.test(basename(dirname(file)))
  return files.filter((file) => !seenByGit.has(file) && !isOption(file))
}

/** Absolute paths, without dependencies, tests and hidden folders. */
export function filesIn(cwd: string, patterns: string[]): string[] {
  const options = { cwd, deep: DEEPEST, dot: true, ignore: [NO_SETTINGS], followSymbolicLinks: false }
  return globSync(patterns, options)
    .sort()
    .map((path) => join(cwd, path))
}
