// Generates override files in the many ways that people write them.
import fc from 'fast-check'

export const SERVICES = ['web', 'db', 'api.v2']

type Tree = string | Branch
type Branch = { props: string; entries: [string, Tree][]; isList?: boolean }

const choices = fc.array(fc.nat(999), { minLength: 200, maxLength: 200 })

export const overrideFiles = fc.noBias(choices).map((numbers) => {
  let next = 0
  const pick = <T>(...options: T[]) => options[numbers[next++ % numbers.length] % options.length]
  const oneIn = (count: number) => numbers[next++ % numbers.length] % count === count - 1
  const text = render(buildTree(pick, oneIn), pick, oneIn)
  const start = pick('', '# mine\n', '---\n', '# mine\n\n--- # start\n')
  const end = pick('\n', '', '\n\n# the end\n', '\n# the end', '\n...\n')
  return pick('', '', '\ufeff') + (start + text + end).replaceAll('\n', pick('\n', '\r\n'))
})

export const settings = fc.array(
  fc.record(
    {
      service: fc.constantFrom(...SERVICES),
      arg: fc.constantFrom('BASE_IMAGE', 'A', 'no'),
      value: fc.oneof(
        fc.constantFrom(
          '1.10',
          'no',
          '',
          '$HOME ${X} $$',
          'a #b',
          "it's",
          'two\nlines',
          '*x',
          '{a}, b',
          '\u2028\u0085',
        ),
        fc.string({ unit: 'grapheme' }),
      ),
    },
    { requiredKeys: ['service', 'value'], noNullPrototype: true },
  ),
  { minLength: 1, maxLength: 4 },
)

function buildTree(pick, oneIn): Branch {
  const anchors: Record<string, string[]> = { service: [], build: [], args: [], list: [], scalar: [] }
  let count = 0
  const alias = (kind: string) => (anchors[kind].length > 0 && oneIn(3) ? `*${pick(...anchors[kind])}` : undefined)
  const anchor = (kind: string) => {
    if (!oneIn(2)) return ''
    anchors[kind].push(`a${++count}`)
    return `&a${count} `
  }
  const some = (makers: Record<string, () => Tree>) =>
    Object.entries(makers).flatMap(([key, make]): [string, Tree][] => (oneIn(2) ? [[key, make()]] : []))
  const scalar = () => alias('scalar') ?? anchor('scalar') + pick('old', "'old:1'", '"${OLD:-x}"', 'BLOCK')
  const map = (kind: string, makers: Record<string, () => Tree>): Tree => {
    const whole = alias(kind) ?? (oneIn(6) ? pick('', '~', 'null', '{}', '{ }') : undefined)
    if (whole !== undefined) return whole
    const merged = alias(kind)
    const entries = some(makers)
    if (merged) entries.splice(pick(0, entries.length), 0, ['<<', pick(merged, `[${merged}]`)])
    return { props: (oneIn(8) && kind !== 'service' ? '!override ' : '') + anchor(kind), entries }
  }
  const list = (): Tree =>
    alias('list') ?? { props: anchor('list'), isList: true, entries: some({ 1: () => 'A=old', 2: () => '"B=b"' }) }
  const args = () =>
    oneIn(8) ? pick('!reset {}', '!reset []', '!reset null') : oneIn(3) ? list() : map('args', { A: scalar, B: scalar })
  const build = () => (oneIn(5) ? pick('./dir', '"./my dir"') : map('build', { target: () => 'dev', args }))
  const service = () =>
    map('service', { hostname: scalar, image: scalar, build, ports: () => '!reset []', user: () => 'BLOCK' })
  const shared = some({ 'x-one': service, 'x-two': service })
  const services = some({ web: service, '"db"': service, 'api.v2': service })
  const own: [string, Tree][] = oneIn(10) ? [] : [['services', { props: '', entries: services }]]
  return { props: '', entries: [...shared, ...own, ...some({ 'x-last': () => 'BLOCK' })] }
}

function render(root: Branch, pick, oneIn): string {
  const step = pick('  ', '    ', ' ', '   ')
  const comment = () => pick('', '', ' # why', '  # a, b: {c}')

  function flow(tree: Tree, indent: string): string {
    if (typeof tree === 'string') return tree.replace('BLOCK', 'text')
    const gap = pick('', ' ', `${comment()}\n${indent} `)
    const items = tree.entries.map(([key, value]) => (tree.isList ? '' : `${key}: `) + flow(value, indent))
    const body = gap + items.join(`,${gap}`) + (items.length > 0 ? pick(' ', ',', ', ') : '')
    return tree.props + (tree.isList ? `[${body}]` : `{${body}}`)
  }

  function block({ entries, isList }: Branch, indent: string): string[] {
    return entries.flatMap(([key, value]) => [
      ...pick([], [], [], [''], [`${indent}# about ${key}`], ['# flush left']),
      ...lines(indent + (isList ? '-' : `${key}:`), value, indent),
    ])
  }

  function lines(head: string, value: Tree, indent: string): string[] {
    if (typeof value === 'string' && value.endsWith('BLOCK')) {
      return [`${head} ${value.replace('BLOCK', pick('|-', '>-'))}`, `${indent}${step}text`, '', `${indent}${step}more`]
    }
    if (typeof value === 'string' || value.entries.length === 0 || oneIn(4)) {
      return [`${head} ${flow(value, indent)}`.trimEnd() + comment()]
    }
    const inner = value.isList ? pick(indent, indent + step) : indent + step
    return [`${head} ${value.props}`.trimEnd() + comment(), ...block(value, inner)]
  }

  return oneIn(12) ? flow(root, '') : block(root, pick('', '', '', '  ')).join('\n')
}
