import { forgetRecord, saveRecord } from '../cache/save.js'
import { unique } from '../lib/lists.js'
import { folderIdOf } from '../site/identity/folders.js'
import { checkGuards } from '../site/identity/ownership.js'
import { withLock } from '../state/lock.js'
import type { CheckoutRecord } from '../state/record.js'
import type { Observation } from './observe/observe.js'
import { buildNeeds, imageRecordOf } from './plan/build-needs.js'
import type { Run } from './run.js'

/** Checks the guards, then records that the project is this checkout's, with what was found and is trusted. */
export function claimProject(run: Run, observation: Observation, newSecrets: boolean): Promise<Observation> {
  const { checkout } = run.site
  // Two checkouts of one name could otherwise both find it free.
  return withLock({ subject: `project ${observation.scope.project}`, signal: checkout.signal }, async () => {
    for (const warning of await checkGuards(checkout, run.engine, observation, { newSecrets }))
      run.reporter.warn(warning)
    const { id } = await run.engine.info()
    const record = {
      ...withFindings(observation),
      folderId: folderIdOf(checkout.dir),
      plugin: run.site.plugin,
      project: claimOf(observation, id),
    }
    saveRecord(record)
    if (observation.movedFrom) forgetRecord(observation.movedFrom)
    return { ...observation, record }
  })
}

function claimOf(
  { model, provisional, record, initVolumes, docker }: Observation,
  daemon: string,
): CheckoutRecord['project'] {
  if (!model || provisional) return record.project
  const existing = new Set(docker.volumes.map(({ name }) => name))
  const volumes = Object.values(model.volumes ?? {})
  const current = new Set(volumes.map(({ name }) => name))
  // Volumes of another profile or an earlier name still hold data that the secrets open.
  const earlier = (names: string[] = []): string[] => names.filter((name) => existing.has(name) && !current.has(name))
  return {
    name: model.name,
    daemon,
    claimedAt: Date.now(),
    initVolumes: [...initVolumes.map(({ name }) => name), ...earlier(record.project?.initVolumes)],
    externalVolumes: [
      ...volumes.filter(({ external }) => external).map(({ name }) => name),
      ...earlier(record.project?.externalVolumes),
    ],
  }
}

function withFindings({ record, artifacts, builds }: Observation): CheckoutRecord {
  const secrets = artifacts.filter(({ value_from, fault }) => value_from === 'RandomSecret' && !fault)
  const needed = new Set(buildNeeds(builds, record.images).map(({ service }) => service))
  const trusted = builds.flatMap((build) =>
    build.id && build.policy !== 'Never' && !needed.has(build.service)
      ? [[build.service, imageRecordOf(build, build.id)]]
      : [],
  )
  return {
    ...record,
    secrets: unique([...record.secrets, ...secrets.map(({ path }) => path)]),
    images: { ...Object.fromEntries(trusted), ...record.images },
  }
}
