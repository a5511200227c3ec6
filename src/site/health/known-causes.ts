import { basename, extname, posix } from 'node:path'
import type { Service } from '../../compose/model.js'
import { type ContainerProcess, inspectProcess } from '../../docker/container-process.js'
import { type Container, listContainers } from '../../docker/containers.js'
import { lastLogLines } from '../../docker/logs.js'
import { isLocalDaemon } from '../../docker/machine.js'
import { shortPath } from '../../lib/files.js'
import { uniqueBy } from '../../lib/lists.js'
import { readRecord } from '../../state/record.js'
import { type ChangedPassword, changedPasswords } from '../data/passwords.js'
import { isCrlfScript, isShellScriptName } from '../mounts/crlf-scripts.js'
import { missingMounts } from '../mounts/missing.js'
import { deniesUser, privateSecrets } from '../mounts/private-secrets.js'
import { copiedFiles, mountedFiles } from '../mounts/visible-files.js'
import type { DiagnosisSubject } from './diagnose.js'

/** A likely cause of a failure, which the service's own words rarely give away. Paths are relative to the checkout. */
export type KnownCause =
  | { kind: 'missing-file'; path: string; hasFolder: boolean }
  | { kind: 'mount-mismatch'; service: string }
  | { kind: 'crlf'; path: string; inImage: boolean }
  | { kind: 'unreadable-secret'; path: string; owner: number; mode: number }
  | ({ kind: 'password-changed' } & ChangedPassword)

export interface FailedService {
  service: string
  container: Container
  /** Its start error, last health probe and last log lines. */
  output: string
}

const MOST_SCRIPTS = 3
const DATABASE_LOG_LINES = 30
/** What the kernel and the shells say of a script with CRLF. */
const CRLF_SYMPTOM =
  /\r[^\n]|\\r|\^M|^: |exec .*no such file or directory|bad interpreter|illegal option -\s*$|(sh|exec|entrypoint).*: not found/im
const LOGIN_REFUSED = /password|authenticat|access denied|login failed|credentials/i

export async function findKnownCauses(subject: DiagnosisSubject, failed: FailedService): Promise<KnownCause[]> {
  const config = subject.model.services[failed.service]
  const process = await inspectProcess(subject.engine, failed.container.id)
  if (!config || !process) return []
  const missing = await missingFiles(subject, failed)
  return [
    ...(missing.length > 0 ? missing : mountMismatch(failed)),
    ...crlfScripts(subject, config, process, failed),
    ...unreadableSecrets(subject, config, process, failed),
    ...(await passwordChanges(subject, failed)),
  ]
}

async function missingFiles(
  { site: { checkout }, model }: DiagnosisSubject,
  failed: FailedService,
): Promise<KnownCause[]> {
  const missing = missingMounts(checkout.dir, model).filter(
    ({ service, isFile }) => isFile && service === failed.service,
  )
  if (missing.length === 0 || !(await isLocalDaemon(checkout))) return []
  return uniqueBy(missing, ({ path }) => path).map(({ path, hasFolder }) => ({
    kind: 'missing-file',
    path: shortPath(checkout.dir, path),
    hasFolder,
  }))
}

/** A container that once had a folder mounted keeps a folder at that path, and no file can be mounted on it. */
function mountMismatch({ service, output }: FailedService): KnownCause[] {
  return /mount a directory onto a file/.test(output) ? [{ kind: 'mount-mismatch', service }] : []
}

/** The scripts that the container runs or speaks of. Failing that, and only with the symptom, any that it can see. */
function crlfScripts(
  { site: { checkout }, model }: DiagnosisSubject,
  config: Service,
  { words }: ContainerProcess,
  { output }: FailedService,
): KnownCause[] {
  const files = uniqueBy(
    [
      ...mountedFiles(checkout.dir, model, config).map((path) => ({ path, inImage: false })),
      ...(config.build ? copiedFiles(config.build) : []).map((path) => ({ path, inImage: true })),
    ],
    ({ path }) => path,
  )
  const mentioned = new Set([...words, output].join(' ').split(/[\s/:;&|()'"`]+/))
  const named = files.filter(({ path }) => mentioned.has(basename(path)) && isCrlfScript(path))
  const found =
    named.length === 0 && CRLF_SYMPTOM.test(output)
      ? files.filter(({ path }) => (isShellScriptName(path) || extname(path) === '') && isCrlfScript(path))
      : named
  return found
    .slice(0, MOST_SCRIPTS)
    .map(({ path, inImage }) => ({ kind: 'crlf', path: shortPath(checkout.dir, path), inImage }))
}

function unreadableSecrets(
  { site: { checkout }, model }: DiagnosisSubject,
  config: Service,
  { user }: ContainerProcess,
  { output }: FailedService,
): KnownCause[] {
  // An entrypoint may start as root and then become another user. Only its complaint shows that.
  const complaints = output.split('\n').filter((line) => /permission denied|EACCES/i.test(line))
  const refused = (config.secrets ?? [])
    .filter(({ source, target = source }) =>
      complaints.some((line) => line.includes(posix.resolve('/run/secrets', target))),
    )
    .map(({ source }) => model.secrets?.[source]?.file)
  return privateSecrets(model, config)
    .filter(({ file, stats }) => refused.includes(file) || deniesUser(stats, user, config))
    .map(({ file, stats }) => ({
      kind: 'unreadable-secret',
      path: shortPath(checkout.dir, file),
      owner: stats.uid,
      mode: stats.mode & 0o777,
    }))
}

/** The user may have set the new password in the database too, so it counts only with a sign of a refused login. */
async function passwordChanges(
  { site: { checkout }, engine, model }: DiagnosisSubject,
  { service, container, output }: FailedService,
): Promise<KnownCause[]> {
  const record = readRecord(checkout.dir)
  const recorded = record === 'damaged' ? undefined : record?.databasePasswords
  const changed = changedPasswords(checkout.dir, model, recorded)
  if (changed.length === 0) return []
  const databases = (await listContainers(engine, model.name)).filter((each) =>
    changed.some(({ database }) => database === each.service),
  )
  const logs = await Promise.all(databases.map(({ id }) => lastLogLines(engine, id, DATABASE_LOG_LINES)))
  const isRefused = LOGIN_REFUSED.test([output, ...logs.flat()].join('\n'))
  return changed
    .filter(({ database }) => isRefused || (database === service && container.health === 'unhealthy'))
    .map((change) => ({ kind: 'password-changed', ...change }))
}
