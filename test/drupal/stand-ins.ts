import { createReadStream, existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { createGzip } from 'node:zlib'
import { execa } from 'execa'

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'sitectl-stand-ins')
const PREFIX = 'sitectl-stand-in'
const PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin'
const MEBIBYTE = 1 << 20
const RELEASES = { mariadb: ['1'], drupal: ['1', '2', 'broken'] }

/** The variables that point the template at the stand-ins. */
export const STAND_INS = { MARIADB_IMAGE: `${PREFIX}/mariadb:1`, DRUPAL_IMAGE: `${PREFIX}/drupal:1` }

/** Whether make-stand-ins has run. Where CI could have run it, its absence is a failure. */
export function findStandIns() {
  if (Object.keys(RELEASES).every((name) => existsSync(tarball(name)))) return true
  const problem = `${CACHE} lacks the stand-ins. Run test/drupal/make-stand-ins, as root on Debian.`
  if (process.env.CI === 'true' && process.getuid() === 0 && existsSync('/etc/debian_version')) throw new Error(problem)
  // Not console.error, which vitest may hold back for a file whose tests are all skipped.
  process.stderr.write(`\n${'!'.repeat(78)}\n!! THE DRUPAL TESTS ARE SKIPPED.\n!! ${problem}\n${'!'.repeat(78)}\n`)
  return false
}

/** Makes the images on the engine, and returns a function that removes them. */
export async function loadStandIns() {
  const images = await Promise.all(Object.keys(RELEASES).map(load))
  return () => execa('docker', ['image', 'rm', ...images.flat()])
}

async function load(name) {
  const root = `${PREFIX}/${name}-root`
  const context = fileURLToPath(new URL(`stand-ins/${name}`, import.meta.url))
  // The containerd store would spend long on compressing a plain tar, but keeps any gzip as it is.
  const input = createReadStream(tarball(name), { highWaterMark: MEBIBYTE }).pipe(
    createGzip({ level: 0, chunkSize: MEBIBYTE }),
  )
  await execa('docker', ['import', '--change', `ENV PATH=${PATH}`, '-', root], { input })
  const images = []
  for (const release of RELEASES[name]) {
    const image = `${PREFIX}/${name}:${release}`
    await execa('docker', ['build', '--tag', image, '--build-arg', `DRUPAL_VERSION=${release}`, context])
    images.push(image)
  }
  return [...images, root]
}

function tarball(name) {
  return join(CACHE, `${name}.tar`)
}
