import { isWithin } from '../../lib/files.js'
import { fileDigest } from '../../lib/fingerprint.js'
import { soundsSecret } from '../../lib/text.js'
import { isEnvFile } from './copy.js'
import type { ArtifactKind } from './kind.js'

/** An artifact with only a path. The definition's init commands make it, or else the user. */
export const madeByCommands: ArtifactKind = {
  isSecret: (artifact, uses) =>
    uses.secretFiles.some((file) => isWithin(artifact.file, file)) ||
    soundsSecret(artifact.path) ||
    isEnvFile(artifact, uses),

  credentials(artifact, uses) {
    const { path, file, fault } = artifact
    const opensData = uses.databaseSecretFiles.some((each) => isWithin(file, each)) || uses.envFiles.includes(file)
    if (!uses.hasInitCommands || !opensData) return []
    // A folder, or a file that a container wrote as root, is there all the same.
    return [{ path, generated: true, fingerprint: fault ? undefined : (fileDigest(file) ?? '') }]
  },
}
