import { isMap, isNode, isScalar, isSeq, type Node } from 'yaml'
import { membersOf, resolve, type Source, textOf } from './source.js'

/** Text that Compose reads back exactly: quoted, so that `1.10` and `no` stay strings, and never interpolated. */
export function literal(value: string): string {
  return json(escapeDollars(value))
}

export function escapeDollars(value: string): string {
  return value.replaceAll('$', () => '$$')
}

export function spellKey(name: string): string {
  return /^[a-z_][\w.-]*$/i.test(name) && !/^(true|false|null|yes|no|on|off|y|n)$/i.test(name) ? name : json(name)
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
  return spellTag(node) + (staysPlain ? textOf(node) || 'null' : json(textOf(node)))
}

export function spellTag(node: Node | undefined): string {
  if (!node?.tag) return ''
  return node.tag.startsWith('!') ? `${node.tag} ` : `!<${node.tag}> `
}

/** JSON that is also YAML on one line: YAML forbids some characters that JSON allows, and breaks lines at others. */
export function json(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
}
