import { existsSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import writeFileAtomic from 'write-file-atomic'
import { folderName } from '../../compose/project.js'
import { remainingSteps } from '../../inspect/validate.js'
import { SitectlError } from '../../lib/errors.js'
import { addToGitignore, unignored } from '../../lib/gitignore.js'
import { soundsSecret } from '../../lib/text.js'
import type { CreateDefinition } from '../../plugins/schema.js'
import { artifactPaths, filesWithGeneratedValues } from '../../site/artifacts/kinds.js'
import type { IgnoreLines } from '../../site/images/baked-secrets.js'
import { withListedFiles } from '../../site/listed-files.js'
import { unmanagedSite } from '../../site/site.js'
import type { Checkout } from '../../state/checkout.js'
import { SITE_FILE } from '../../state/files.js'
import { chooseComposeFiles } from './compose-files.js'
import { addToDockerignore, dockerignoreChanges } from './ignore-secrets.js'
import { propose } from './proposal.js'
import { siteFileText } from './site-file.js'
import { surveyProject } from './survey.js'

export interface Adoption {
  file: string
  text: string
  composeFiles: string[] | undefined
  definition: CreateDefinition
  /** What will still stop the site, and only the user can supply or decide. */
  todo: string[]
  notes: string[]
  /** The generated paths that .gitignore lacks. */
  gitignore: string[]
  /** What keeps the generated secrets out of the builds. */
  dockerignore: IgnoreLines[]
}

/** Looks at a Compose project and changes nothing. `typed` are the Compose files that the user has named. */
export async function prepareAdoption(given: Checkout, typed: string[] = []): Promise<Adoption> {
  const { dir } = given
  const file = join(dir, SITE_FILE)
  checkAbsent(file)
  const { listed, notes } = chooseComposeFiles(given, typed)
  const checkout = listed
    ? withListedFiles({ ...given, env: { ...given.env, COMPOSE_FILE: undefined } }, listed)
    : given
  const survey = await surveyProject(checkout)
  const { definition, madeByCommands, ...proposal } = propose(survey)
  const steps = await remainingSteps({ ...unmanagedSite(checkout), managed: true, definition })
  const todo = [...steps.map(({ message, fix }) => `${message} ${fix}`), ...shellSettings(given, listed)]
  const artifacts = definition.init_artifacts ?? []
  const paths = artifactPaths(artifacts)
  const secrets = [
    ...filesWithGeneratedValues(dir, artifacts),
    ...madeByCommands.filter((path) => soundsSecret(path)).map((path) => join(dir, path)),
  ]
  return {
    file,
    text: siteFileText({ ...(listed && { compose_files: listed }), create_definitions: [definition] }, todo),
    composeFiles: listed,
    definition,
    todo,
    notes: [...notes, ...nameNotes(dir, survey.whole.name, listed), ...proposal.notes],
    gitignore: await unignored(dir, [...paths, ...madeByCommands]),
    dockerignore: dockerignoreChanges(dir, survey.whole, secrets),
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
    advice: ['Start the site with sitectl up, or delete the file to get a new proposal.'],
  })
}

/** Compose's settings that only this shell has, and on which the proposal rests. */
function shellSettings({ env }: Checkout, listed: string[] | undefined): string[] {
  return [...(listed ? [] : ['COMPOSE_FILE']), 'COMPOSE_PROFILES']
    .filter((name) => process.env[name] && process.env[name] === env[name])
    .map((name) => `Put ${name} into .env or a context: only this shell has it.`)
}

/** Many repositories keep their Compose file in docker/ or deploy/, and Compose takes them all for one project. */
function nameNotes(dir: string, name: string, [first]: string[] = []): string[] {
  const folder = first && dirname(resolve(dir, first))
  if (!folder || folder === dir || folderName(folder) !== name) return []
  return [
    `Compose calls this project "${name}", after the folder of ${first}. If another repository of yours has that name too, the data under it may be that one's: then add "name: ${folderName(dir)}" to the file before you start.`,
  ]
}
