import { resolve } from 'node:path'
import { assignmentsIn, isEditable } from '../../compose/env-file.js'
import { staysWithin } from '../../lib/files.js'
import { digest, fileDigest } from '../../lib/fingerprint.js'
import { unique } from '../../lib/lists.js'
import { isEnvFile } from './copy.js'
import { exampleOf, readCopy } from './env-copy.js'
import { keyNames } from './key-names.js'
import type { Artifact, ArtifactUses } from './kind.js'

/** These have "env" in their name, as env.php does, but another syntax. */
const OTHER_SYNTAX = /\.([cm]?[jt]s|json5?|ya?ml|toml|php|py|rb|exs?|sh|ini|conf|xml)$/i
/** Under another name, the site would start without its data. */
const NEVER_ADDED = 'COMPOSE_PROJECT_NAME'

export interface CopyHistory extends Pick<ArtifactUses, 'dir' | 'envFiles' | 'copies'> {
  /** By path, the example's keys that each copy has had. One that it lacks now was removed by the user. */
  exampleKeys: Record<string, string[]> | undefined
}

/** Compares each copied env file with its example. */
export function withGainedKeys(artifacts: Artifact[], history: CopyHistory): Artifact[] {
  return artifacts.map((artifact) => {
    const exampleKeys = compare(artifact, history)
    if (!exampleKeys) return artifact
    const { gained } = exampleKeys
    const blank = artifact.update?.kind === 'keys' ? artifact.update.blank : []
    return { ...artifact, exampleKeys, update: gained.length > 0 ? { kind: 'keys', blank, gained } : artifact.update }
  })
}

/** What to record as `exampleKeys`. */
export function exampleKeysHad(artifacts: Artifact[]): Record<string, string[]> {
  return Object.fromEntries(
    artifacts.flatMap(({ path, exampleKeys }) => (exampleKeys ? [[path, exampleKeys.had]] : [])),
  )
}

function compare(artifact: Artifact, history: CopyHistory): Artifact['exampleKeys'] {
  const { path, file, fault, copy_from } = artifact
  if (fault || !copy_from || !isEnvFile(artifact, history) || OTHER_SYNTAX.test(path)) return undefined
  if (!fileDigest(file) || !fileDigest(resolve(history.dir, copy_from))) return undefined
  const [content, example] = [readCopy(file), exampleOf(artifact, history.dir)]
  // A link out of the checkout leads to a file that others may share.
  if (!staysWithin(history.dir, file) || !isEditable(content) || !isEditable(example)) return undefined

  const [present, offered] = [keysIn(content), keysIn(example)]
  const lacking = offered.filter((key) => ![...present, ...keyNames(artifact), NEVER_ADDED].includes(key))
  if (content.equals(example) || history.copies[path] === digest(content)) return { had: present, gained: lacking }
  const had = history.exampleKeys?.[path]
  if (!had) return { had: offered, gained: [], undecided: lacking }
  return {
    had: unique([...had, ...offered.filter((key) => present.includes(key))]),
    gained: lacking.filter((key) => !had.includes(key)),
  }
}

function keysIn(content: Buffer): string[] {
  return unique(assignmentsIn(content).map(({ key }) => key))
}
