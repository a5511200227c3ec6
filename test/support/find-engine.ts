import { execa } from 'execa'

const BANNER = `
${'!'.repeat(78)}
!! No Docker daemon with Compose answers: THE REAL-ENGINE TESTS ARE SKIPPED.
${'!'.repeat(78)}
`

const works = async (...args) => !(await execa('docker', args, { reject: false })).failed

export default async function findEngine(project) {
  const found = (await works('info')) && (await works('compose', 'version'))
  if (!found && process.env.CI === 'true') throw new Error('No Docker daemon with Compose answers, and CI=true.')
  if (found && !(await works('image', 'inspect', 'busybox'))) await execa('docker', ['pull', 'busybox'])
  project.provide('engine', found)
  return () => {
    if (!found) console.error(BANNER)
  }
}
