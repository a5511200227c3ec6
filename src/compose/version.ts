import type { Target } from '../docker/cli.js'
import { SitectlError } from '../lib/errors.js'
import { linesOf } from '../lib/text.js'
import { askOnce } from './answers/ask.js'
import { askCompose } from './project.js'

const OLDEST = { major: 2, minor: 29 }
const INSTALL_PAGE = 'https://docs.docker.com/compose/install/'

/** Returns Compose's version, or throws when it is absent or too old. A build that says "dev" passes. */
export async function checkCompose(target: Target, { fresh = false } = {}): Promise<string> {
  const words = ['version', '--short']
  const { ok, stdout, stderr } = await (fresh
    ? askCompose({ ...target, flags: [] }, words)
    : askOnce({ target, words }))
  if (!ok) {
    throw new SitectlError('The Docker Compose plugin is not installed: docker compose does not run.', {
      code: 'ComposeMissing',
      details: linesOf(stderr).slice(0, 1),
      advice: [`Install it (often the package docker-compose-plugin): ${INSTALL_PAGE}`],
    })
  }
  const version = stdout.trim()
  const [, major, minor] = (/(\d+)\.(\d+)/.exec(version) ?? []).map(Number)
  if (major !== undefined && minor !== undefined && (major - OLDEST.major || minor - OLDEST.minor) < 0) {
    throw new SitectlError(`Compose ${version} is too old: sitectl needs ${OLDEST.major}.${OLDEST.minor} or newer.`, {
      code: 'ComposeTooOld',
      advice: [`Upgrade it: ${INSTALL_PAGE}`],
    })
  }
  return version
}
