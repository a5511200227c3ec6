import { randomBytes } from 'node:crypto'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { execa } from 'execa'

const BANNER = `
${'!'.repeat(78)}
!! No Docker daemon with Compose answers: THE REAL-ENGINE TESTS ARE SKIPPED.
${'!'.repeat(78)}
`

const docker = (...args) => execa('docker', args, { reject: false })
const works = async (...args) => !(await docker(...args)).failed

export default async function findEngine(project) {
  const version = await docker('version', '--format', '{{.Server.APIVersion}}')
  const found = !version.failed && (await works('compose', 'version'))
  if (!found && process.env.CI === 'true') throw new Error('No Docker daemon with Compose answers, and CI=true.')
  if (found && !(await works('image', 'inspect', 'busybox'))) await execa('docker', ['pull', 'busybox'])
  const namePrefix = `sitectl-test-${randomBytes(2).toString('hex')}`
  project.provide('engine', found)
  project.provide('apiVersion', found ? version.stdout : undefined)
  project.provide('namePrefix', namePrefix)
  // Tests that call the code directly must not touch the user's own state.
  const state = mkdtempSync(join(tmpdir(), 'sitectl-test-'))
  for (const kind of ['DATA', 'CACHE', 'CONFIG']) process.env[`SITECTL_${kind}_DIR`] = join(state, kind)
  // Otherwise each test would compile sitectl anew.
  process.env.NODE_COMPILE_CACHE = join(state, 'code')
  return async () => {
    rmSync(state, { recursive: true, force: true })
    if (!found) console.error(BANNER)
    else if (!process.env.THROWAWAY_ENGINE) await removeImages(namePrefix)
  }
}

/**
 * Not after each test: tests that build the same Dockerfile share an image, and the engine can delete it
 * with one test's tag just as another test's build is given it.
 */
async function removeImages(namePrefix) {
  const { stdout } = await docker('image', 'ls', '--format', '{{.Repository}}:{{.Tag}}')
  const names = stdout.split('\n').filter((name) => name.includes(namePrefix))
  if (names.length > 0) await docker('image', 'rm', ...names)
}
