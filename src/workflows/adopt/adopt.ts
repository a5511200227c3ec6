import { existsSync } from 'node:fs'
import { join } from 'node:path'
import writeFileAtomic from 'write-file-atomic'
import { SitectlError } from '../../lib/errors.js'
import { addToGitignore, unignored } from '../../lib/gitignore.js'
import { generatedSecretFiles } from '../../site/artifacts/kinds.js'
import type { IgnoreLines } from '../../site/images/baked-secrets.js'
import { type Checkout, SITE_FILE } from '../../state/checkout.js'
import { addToDockerignore, dockerignoreChanges } from './ignore-secrets.js'
import { type Proposal, proposalText, propose } from './proposal.js'
import { surveyProject } from './survey.js'

export interface Adoption extends Proposal {
  file: string
  text: string
  /** The generated paths that .gitignore lacks. */
  gitignore: string[]
  /** What keeps the generated secrets out of the builds. */
  dockerignore: IgnoreLines[]
}

/** Looks at a Compose project and changes nothing. */
export async function prepareAdoption(checkout: Checkout): Promise<Adoption> {
  const file = join(checkout.dir, SITE_FILE)
  checkAbsent(file)
  const survey = await surveyProject(checkout)
  const proposal = propose(survey)
  const generated = (proposal.definition.init_artifacts ?? []).map(({ path }) => path)
  return {
    ...proposal,
    file,
    text: proposalText(proposal),
    gitignore: await unignored(checkout.dir, generated),
    dockerignore: dockerignoreChanges(
      checkout.dir,
      survey.model,
      generatedSecretFiles(checkout.dir, proposal.definition.init_artifacts),
    ),
  }
}

export function adopt({ dir }: Checkout, { file, text, gitignore, dockerignore }: Adoption): void {
  checkAbsent(file)
  // First, so that no secret can be generated where git or a build would see it.
  addToGitignore(dir, gitignore)
  addToDockerignore(dir, dockerignore)
  writeFileAtomic.sync(file, text)
}

function checkAbsent(file: string): void {
  if (!existsSync(file)) return
  throw new SitectlError(`${file} exists already.`, {
    code: 'AlreadyManaged',
    advice: ['Start the site with sitectl compose up, or delete the file to get a new proposal.'],
  })
}
