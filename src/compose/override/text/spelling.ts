import { isMap, isNode, isScalar, isSeq, type Node } from 'yaml'
import { yamlJson } from '../../../lib/text.js'
import { membersOf, resolve, type Source, textOf } from './source.js'

/** Text that Compose reads back exactly: quoted, so that `1.10` and `no` stay strings, and never interpolated. */
export function literal(value: string): string {
  return yamlJson(escapeDollars(value))
}

export function escapeDollars(value: string): string {
  return value.replaceAll('$', () => '$$')
}

export function spellKey(name: string): string {
  return /^[a-z_][\w.-]*$/i.test(name) && !/^(true|false|null|yes|no|on|off|y|n)$/i.test(name) ? name : yamlJson(name)
}

/** A copy of a node on one line. It keeps tags, and depends on no anchor. */
export function spellCopy(source: Source, original: Node | undefined): string {
  const node = resolve(source, original)
  const copy = (child: Node | undefined) => spellCopy(source, child)
  if (isSeq(node)) return `${spellTag(node)}[${node.items.filter(isNode).map(copy).join(', ')}]`
  if (isMap(node)) {
    const members = [...membersOf(source, node)].map(([name, value]) => `${spellKey(name)}: ${copy(value)}`)
    return `${spellTag(node)}{${members.join(', ')}}`
  }
  const staysPlain = !isScalar(node) || (node.type === 'PLAIN' && /^[\w./+~-]*$/.test(textOf(node)))
  return spellTag(node) + (staysPlain ? textOf(node) || 'null' : yamlJson(textOf(node)))
}

export function spellTag(node: Node | undefined): string {
  if (!node?.tag) return ''
  return node.tag.startsWith('!') ? `${node.tag} ` : `!<${node.tag}> `
}
