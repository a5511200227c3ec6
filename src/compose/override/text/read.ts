import { isScalar, isSeq, type Node } from 'yaml'
import { membersOf, parseSource, resolve, type Source, textOf } from './source.js'

/** A service's image or, with `arg`, one of its build args. */
export interface Target {
  service: string
  arg?: string
}

export interface Setting extends Target {
  value: string
}

export interface WrittenSetting extends Target {
  /** As written, with `$$` read as `$`. Null for `!reset`, and for an arg that comes from the environment. */
  value: string | null
}

/** The images and build args that the file sets, also through anchors. */
export function readSettings(file: string): WrittenSetting[] {
  const source = parseSource(file)
  const settings = source.documents.flatMap(({ contents }) =>
    [...servicesOf(source, contents ?? undefined)].flatMap(([service, node]) => {
      const members = membersOf(source, node)
      const args = resolve(source, membersOf(source, members.get('build')).get('args'))
      return [
        ...(members.has('image') ? [{ service, value: read(source, members.get('image'), false) }] : []),
        ...[...membersOf(source, args)].map(([arg, value]) => ({
          service,
          arg,
          value: read(source, value, isSeq(args)),
        })),
      ]
    }),
  )
  return [...new Map(settings.map((setting) => [keyOf(setting), setting])).values()]
}

export function servicesOf(source: Source, root: Node | undefined): Map<string, Node | undefined> {
  return membersOf(source, membersOf(source, root).get('services'))
}

export function keyOf({ service, arg }: Target): string {
  return JSON.stringify([service, arg])
}

/** As it is typed on the command line. */
export function labelOf({ service, arg }: Target): string {
  return arg === undefined ? service : `${service}.${arg}`
}

function read(source: Source, written: Node | undefined, inList: boolean): string | null {
  const node = resolve(source, written)
  const text = isScalar(node) && node.value !== null && node.tag !== '!reset' ? textOf(node) : undefined
  const value = inList ? text?.match(/=(.*)/s)?.[1] : text
  return value?.replaceAll('$$', '$') ?? null
}
