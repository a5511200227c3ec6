import type { Model } from '../../compose/model.js'
import { observeDeclaredArtifacts } from '../../site/artifacts/observe.js'
import { type ArtifactFiles, dataFolderRemovals, observeArtifactFiles } from '../../site/artifacts/removal.js'
import { artifactUses } from '../../site/artifacts/uses.js'
import { type DataSurvey, surveyData } from '../../site/data/survey.js'
import type { SiteFacts } from '../../site/facts.js'
import { bestModel } from '../../site/identity/identify.js'
import { readWholeSite } from '../observe/whole-site.js'
import type { Run } from '../run.js'

/** All that a teardown might remove, across every profile. */
export interface Inventory extends SiteFacts {
  name: string
  /** Absent when it does not load, or an env file that it needs is gone. */
  model: Model | undefined
  /** The model, or what stands in for it as far as it can. */
  outline: Model | undefined
  survey: DataSurvey
  artifacts: ArtifactFiles[]
  /** What lies in each data folder that the definition lists. */
  folderContents: Record<string, string[]>
  folderGone?: boolean
}

export async function takeInventory(run: Run): Promise<Inventory> {
  const {
    site: {
      checkout: { dir },
      definition,
    },
    engine,
  } = run
  const declared = observeDeclaredArtifacts(dir, definition.init_artifacts ?? [])
  const facts = await readWholeSite(run)
  const { name, loaded, provisional } = facts.identity

  const [survey, artifacts] = await Promise.all([
    surveyData(facts, definition, engine),
    observeArtifactFiles(declared, artifactUses(facts, definition)),
  ])
  // Without its env file the model may load all the same, but with other volumes.
  const model = provisional && facts.stored.record.project ? undefined : loaded?.model
  const folders = survey.stores.filter(
    (store) => store.kind === 'folder' && store.declared && store.state === 'present',
  )
  const folderContents = Object.fromEntries(folders.map(({ source }) => [source, dataFolderRemovals(dir, source)]))
  return { ...facts, name, model, outline: bestModel(loaded), survey, artifacts, folderContents }
}

/** Neither Compose nor the record can say what the project's volumes are for. */
export function volumeRolesUnknown({ outline, stored }: Inventory): boolean {
  return !outline && !stored.record.project
}
