import type { Edge } from '../compose/dependencies.js'
import type { Graph } from '../inspect/graph.js'
import { groupBy } from '../lib/lists.js'
import { type Line, paint } from './output.js'

export const GRAPH_FORMATS = {
  tree: treeLines,
  // Source code is one text, so that a terminal gets it unwrapped.
  mermaid: (graph: Graph): Line[] => [mermaidLines(graph).join('\n')],
  dot: (graph: Graph): Line[] => [dotLines(graph).join('\n')],
}

/** Each service stands once, under the number of its stage, with what it waits for below it. */
function treeLines({ stages, edges }: Graph): Line[] {
  const outgoing = groupBy(edges, ({ from }) => from)
  const width = String(stages.length).length
  return stages.flatMap((stage, index) =>
    stage.flatMap((name) => [
      [paint('cyan', `${String(index + 1).padStart(width)}. `), paint('bold', name)],
      ...(outgoing.get(name) ?? []).map((edge, position, own) => [
        `${' '.repeat(width + 2)}${position === own.length - 1 ? '└─' : '├─'} ${edge.to}  `,
        paint('dim', labelOf(edge)),
      ]),
    ]),
  )
}

/** Names appear only as quoted labels, since `end`, `a--b` and others are syntax as a node's id. */
function mermaidLines({ order, edges }: Graph): string[] {
  const ids = new Map(order.map((name, index) => [name, `s${index}`]))
  // A label is Markdown, where underscores around a word are emphasis.
  const quoted = (text: string): string =>
    `"${text.replace(/[^\w ,.()-]|(?<![a-z\d])_|_(?![a-z\d])/giu, (character) => `#${character.codePointAt(0)};`)}"`
  const arrow = (edge: Edge): string => `${edge.required ? '-->' : '-.->'}|${quoted(labelOf(edge))}|`
  return [
    'flowchart TD',
    ...order.map((name) => `  ${ids.get(name)}[${quoted(name)}]`),
    ...edges.map((edge) => `  ${ids.get(edge.from)} ${arrow(edge)} ${ids.get(edge.to)}`),
  ]
}

function dotLines({ order, edges }: Graph): string[] {
  const quoted = (text: string): string => JSON.stringify(text)
  const attributes = (edge: Edge): string => `label=${quoted(labelOf(edge))}${edge.required ? '' : ', style=dashed'}`
  return [
    'digraph services {',
    ...order.map((name) => `  ${quoted(name)};`),
    ...edges.map((edge) => `  ${quoted(edge.from)} -> ${quoted(edge.to)} [${attributes(edge)}];`),
    '}',
  ]
}

function labelOf({ condition, required, via }: Edge): string {
  const remarks = [...via, ...(required ? [] : ['optional'])]
  return remarks.length > 0 ? `${condition} (${remarks.join(', ')})` : condition
}
