import { lstatSync, readdirSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename } from 'node:path'
import { backingFiles, hostMounts, type Model, type Mount, replicaCount, selectedPart } from '../../compose/model.js'
import { isWithin } from '../../lib/files.js'
import { ifAllowed } from '../../lib/if-allowed.js'

/** A host path that a service mounts, and that has nothing in it. */
export interface MissingMount {
  service: string
  path: string
  /** Absent for a secret or a config. */
  bind: Mount | undefined
  isFile: boolean
  /** An empty folder is in the file's place. */
  hasFolder: boolean
}

// A mount does not say whether it is meant to be a file, and a folder may have a dot too: conf.d, example.com.
const FILE_ENDING =
  /\.(conf|config|cfg|cnf|ini|env|properties|toml|ya?ml|jsonc?|xml|hcl|vcl|template|tmpl|txt|csv|html?|css|pem|crt|cer|key|pub|p12|pfx|jks|lic|sql|dump|gz|zip|tar|jar|sqlite3?|db|log|lock|sock|(ba)?sh|[cm]?js|ts|py|rb|php|lua)$/i
const FILE_NAME =
  /^(\.env\..+|\.\w+rc|\.?htpasswd|\.htaccess|\.gitconfig|\.pgpass|[A-Z][a-z]+file|id_(rsa|ecdsa|ed25519)|authorized_keys|known_hosts|crontab)$/

/** Only the checkout and the home folder are looked at. Any other path may be one of the daemon's VM. */
export function missingMounts(dir: string, model: Model): MissingMount[] {
  return Object.entries(model.services).flatMap(([service, config]) => {
    if (replicaCount(config) === 0) return []
    const files = [...backingFiles(model, config, 'secrets'), ...backingFiles(model, config, 'configs')]
    const mounts = [
      ...files.map((path) => ({ path, bind: undefined, isFile: true })),
      ...(config.volumes ?? []).flatMap((bind) =>
        bind.type === 'bind' && bind.source
          ? [{ path: bind.source, bind, isFile: [bind.source, bind.target].some(soundsLikeFile) }]
          : [],
      ),
    ]
    return mounts.flatMap((mount) => {
      const { path } = mount
      if (!isWithin(dir, path) && !isWithin(homedir(), path)) return []
      const hasFolder = mount.isFile && ifAllowed(() => readdirSync(path))?.length === 0
      return hasFolder || isAbsent(path) ? [{ ...mount, service, path, hasFolder }] : []
    })
  })
}

/** Whether something that runs before the service can write the path, through a mount of a folder around it. */
export function mayBeWrittenFirst(model: Model, { service, path, isFile }: MissingMount): boolean {
  const earlier = Object.entries(selectedPart(model, [service]).services).filter(
    ([name, { pre_start }]) => name !== service || pre_start,
  )
  return earlier
    .flatMap(([, config]) => hostMounts(model, config))
    .some((mount) => !mount.readOnly && isWithin(mount.path, path) && !(isFile && mount.path === path))
}

export function isAbsent(path: string): boolean {
  return ifAllowed(() => lstatSync(path, { throwIfNoEntry: false }) === undefined) === true
}

function soundsLikeFile(path: string): boolean {
  const name = basename(path)
  // A hidden name such as .config is a folder's, not an ending.
  return name === '.env' || FILE_ENDING.test(name.replace(/^\./, '')) || FILE_NAME.test(name)
}
