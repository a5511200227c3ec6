import { openProject } from '../compose/project.js'
import { SitectlError } from '../lib/errors.js'
import { observeDeclaredArtifacts } from '../site/artifacts/observe.js'
import { withExamples } from '../site/artifacts/pending.js'
import { copyExampleAdvice, storeLabel } from '../site/data/credentials.js'
import type { DataSurvey } from '../site/data/survey.js'
import type { SiteFacts } from '../site/facts.js'
import { ownValuesOf } from '../site/identity/identify.js'
import type { Run } from './run.js'

/** A lost env file may have named the project. Made again from its example, it would start the site on empty volumes. */
export async function checkNameNotLost({ site }: Run, { stored }: SiteFacts, { stores }: DataSurvey): Promise<void> {
  const { checkout, definition } = site
  const name = stored.record.project?.name
  const data = stores.filter(({ kind, project, state }) => kind !== 'folder' && project === name && state === 'present')
  if (data.length === 0 || checkout.env.COMPOSE_PROJECT_NAME) return
  const artifacts = observeDeclaredArtifacts(checkout.dir, definition.init_artifacts ?? [])
  const { project, copies } = withExamples(openProject(checkout), artifacts)
  const { path, copy_from } = copies.at(-1) ?? {}
  if (!path || !copy_from) return
  const { applyOwnValues } = await import('../site/own-values/apply.js')
  const applied = await applyOwnValues(project, ownValuesOf(stored.record) ?? {}, { preview: true })
  const next = applied.project.name ?? applied.declaredName
  // A model that does not load yet may have a variable for its name.
  if (next === name || next.includes('$')) return
  throw new SitectlError(`${path} is gone, and without it the project "${name}" would be called "${next}".`, {
    code: 'ProjectNameLost',
    details: data.map(storeLabel),
    advice: [
      copyExampleAdvice(copy_from, path),
      `Then, to keep the data, set this in it: COMPOSE_PROJECT_NAME=${name}`,
    ],
  })
}
