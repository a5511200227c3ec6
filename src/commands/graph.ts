import { Flags } from '@oclif/core'
import { CheckoutCommand } from '../cli/checkout-command.js'
import { type Graph, readGraph } from '../inspect/graph.js'
import { loadSite } from '../site/site.js'
import { GRAPH_FORMATS } from '../ui/graph.js'

export default class GraphCommand extends CheckoutCommand {
  static override summary = 'Show the order in which the services start, and what each waits for.'
  static override description =
    'Includes the dependencies that network_mode, ipc, pid, volumes_from and links imply. Needs no Docker daemon.'
  static override examples = ['sitectl graph', 'sitectl graph --format dot | dot -Tsvg > services.svg']
  static override flags = {
    format: Flags.option({ options: ['tree', 'mermaid', 'dot'] as const })({
      default: 'tree',
      description: 'How to draw the graph.',
    }),
  }

  protected async execute(): Promise<Graph> {
    const { flags } = await this.parse(GraphCommand)
    const graph = await readGraph(await loadSite(await this.openCheckout(flags.context)))
    for (const note of graph.notes) this.invocation.progress.note(note)
    this.invocation.show(GRAPH_FORMATS[flags.format](graph))
    return graph
  }
}
