import { complaintError } from '../compose/complaints.js'
import { cycleText, type Edge, edgesOf, startOrder } from '../compose/dependencies.js'
import { SitectlError } from '../lib/errors.js'
import type { Site } from '../site/site.js'
import { readDeclared } from './declared.js'

/** What `graph --json` prints. */
export interface Graph {
  order: string[]
  stages: string[][]
  edges: Edge[]
  notes: string[]
}

export async function readGraph(site: Site): Promise<Graph> {
  const { model, complaint, notes } = await readDeclared(site)
  if (!model) throw complaint === undefined ? notSetUpError(notes) : complaintError(complaint)
  const { stages, cycles } = startOrder(model)
  const all = edgesOf(model)
  const edges = all.filter(({ to }) => Object.hasOwn(model.services, to))
  if (cycles.length > 0) {
    throw new SitectlError(`These services wait for each other: ${cycles.map(cycleText).join('; ')}`, {
      code: 'DependencyCycle',
      advice: ['Remove one of these dependencies. network_mode, ipc, pid, volumes_from and links also make one.'],
      result: { order: [], edges, cycles },
    })
  }
  // A missing variable or env file does not change the graph, but an inconsistent model has none.
  if (complaint && complaint.kind !== 'needs-values') throw complaintError(complaint)
  const unloaded = complaint === undefined ? [] : [`The graph is drawn although Compose says: ${complaint.reason}`]
  return { order: stages.flat(), stages, edges, notes: [...notes, ...unloaded] }
}

function notSetUpError(details: string[]): SitectlError {
  return new SitectlError('The site is not set up yet: its model cannot load.', {
    code: 'NotInitialized',
    details,
    advice: ['Set it up: sitectl up'],
  })
}
