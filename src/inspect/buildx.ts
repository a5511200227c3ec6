import { captureDocker, type Target } from '../docker/cli.js'
import { SitectlError } from '../lib/errors.js'
import { isOlder } from '../lib/versions.js'

/** From this release on, Compose refuses to build with an older Buildx. */
const NEEDS = { compose: '2.40.2', buildx: '0.17' }

/** Returns Buildx's version, or throws when this Compose would refuse it. */
export async function checkBuildx(target: Target, composeVersion: string): Promise<string> {
  if (/^(0|f|false)$/i.test(target.env.DOCKER_BUILDKIT ?? '')) return 'not used: DOCKER_BUILDKIT turns it off'
  const { ok, stdout } = await captureDocker(target, ['buildx', 'version'])
  // Compose then builds by itself.
  if (!ok) return 'not installed'
  const [buildx, compose] = [stdout, composeVersion].map((text) => /\d+\.\d+\.\d+/.exec(text)?.[0])
  if (!buildx) return stdout.trim()
  // A Compose that says "dev" counts as the newest.
  if ((compose && isOlder(compose, NEEDS.compose)) || !isOlder(buildx, NEEDS.buildx)) return buildx
  throw new SitectlError(`${buildx} is too old: this Compose builds only with ${NEEDS.buildx} or newer.`, {
    code: 'BuildxTooOld',
    advice: ['Upgrade it (often the package docker-buildx-plugin): https://github.com/docker/buildx#installing'],
  })
}
