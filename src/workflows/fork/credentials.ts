import { relative } from 'node:path'
import { readEnvFiles } from '../../compose/env-file.js'
import { SitectlError } from '../../lib/errors.js'
import { statIfPresent } from '../../lib/files.js'
import { fileDigest } from '../../lib/fingerprint.js'
import { unique } from '../../lib/lists.js'
import { abridge, holdsSecret } from '../../lib/text.js'
import { secretArtifacts } from '../../reconcile/snapshots/contents.js'
import { isEnvFile } from '../../site/artifacts/copy.js'
import { keyNames } from '../../site/artifacts/key-names.js'
import { artifactUses, credentialsAmong } from '../../site/artifacts/uses.js'
import { databasesOf } from '../../site/data/databases.js'
import { isGuarded } from '../../site/data/stores.js'
import { bestModel } from '../../site/identity/identify.js'
import { counterpart } from './copy-settings.js'
import type { Settings } from './find-settings.js'
import type { Place } from './folder.js'
import type { Source } from './source.js'

/** The copy keeps the files that it has. So these must not hold other credentials than the data was made with. */
export function checkSameCredentials(source: Source, settings: Settings, place: Place): void {
  const { facts, run, contents } = source
  if (!contents.stores.some(isGuarded)) return
  const { definition } = run.site
  const uses = artifactUses(facts, definition)
  const artifacts = secretArtifacts(facts, definition)
  const hasOwn = (file: string): boolean => statIfPresent(counterpart(source, place, file))?.isFile() === true
  const name = (file: string): string => relative(uses.dir, file)

  const whole = artifacts
    .filter((each) => !isEnvFile(each, uses) && credentialsAmong([each], uses).length > 0)
    .map(({ file }) => file)
  const files = unique([...whole, ...uses.databaseSecretFiles]).filter(
    (file) =>
      hasOwn(file) &&
      fileDigest(file) !== undefined &&
      fileDigest(file) !== fileDigest(counterpart(source, place, file)),
  )

  const model = bestModel(facts.identity.loaded)
  const passwords = [...(model ? databasesOf(model).values() : [])].flatMap(({ environment = {} }) =>
    Object.entries(environment).flatMap(([variable, value]) => (value && holdsSecret(variable) ? [value] : [])),
  )
  const envFiles = unique([
    ...uses.envFiles,
    ...settings.envFiles,
    ...artifacts.filter((each) => isEnvFile(each, uses)).map(({ file }) => file),
  ])
  const keys = envFiles.filter(hasOwn).flatMap((file) => {
    const generated = artifacts.filter((each) => each.file === file).flatMap(keyNames)
    const own = readEnvFiles([counterpart(source, place, file)], {})
    return Object.entries(readEnvFiles([file], {}))
      .filter(
        ([key, value = '']) =>
          own[key] !== value && (generated.includes(key) || (holdsSecret(key) && passwords.includes(value))),
      )
      .map(([key]) => `${key} in ${name(file)}`)
  })

  const differing = [...files.map(name), ...keys]
  if (differing.length === 0) return
  throw new SitectlError(`${place.dir} has another ${abridge(differing)}, which would not open this site's data.`, {
    code: 'CredentialsDiffer',
    advice: ["Give it this site's value, or move its own file away. Then fork again."],
  })
}
