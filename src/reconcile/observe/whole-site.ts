import { complaintError } from '../../compose/complaints.js'
import { noComposeFileError } from '../../compose/files.js'
import { openProject } from '../../compose/project.js'
import { checkCompose } from '../../compose/version.js'
import { sweepHolders } from '../../docker/holders.js'
import { awaitedLater } from '../../lib/promises.js'
import { observeDeclaredArtifacts } from '../../site/artifacts/observe.js'
import { awaitsEnvFile } from '../../site/artifacts/pending.js'
import { readSiteFacts, type SiteFacts } from '../../site/facts.js'
import type { Run } from '../run.js'

/** A site across all its profiles. It needs no model that loads, only something that tells the project's name. */
export async function readWholeSite(
  { site, engine }: Run,
  project = openProject(site.checkout),
): Promise<SiteFacts & { identity: { name: string } }> {
  const declared = observeDeclaredArtifacts(project.dir, site.definition.init_artifacts ?? [])
  // A killed run's temporary containers would pass for another user of the volumes.
  const reading = awaitedLater(
    sweepHolders(engine).then(() =>
      readSiteFacts(project, engine, { provisional: awaitsEnvFile(project, declared), allProfiles: true }),
    ),
  )
  await checkCompose(project)
  const facts = await reading
  const { name, loaded } = facts.identity
  if (name === undefined) throw loaded?.complaint ? complaintError(loaded.complaint) : noComposeFileError(project.dir)
  return { ...facts, identity: { ...facts.identity, name } }
}
