import { createHash } from 'node:crypto'
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import { pack } from 'tar-stream'
import { stringify } from 'yaml'
import { listenOnLoopback } from './stacks.js'

/** An npm registry on loopback, which the sandbox's npm uses from now on. */
export async function npmRegistry(sandbox) {
  const bodies = new Map()
  const asked = []
  const { server, port } = await listenOnLoopback(
    createServer(({ url }, reply) => {
      asked.push(url)
      const body = bodies.get(decodeURIComponent(url))
      reply.writeHead(body ? 200 : 404).end(Buffer.isBuffer(body) ? body : JSON.stringify(body ?? {}))
    }),
  )
  sandbox.onEnd(() => server.close())
  const address = `http://127.0.0.1:${port}`
  Object.assign(sandbox.env, {
    npm_config_registry: address,
    npm_config_noproxy: '127.0.0.1',
    npm_config_cache: `${sandbox.root}/npm-cache`,
  })

  const publish = async (manifest, files = {}) => {
    const { name, version } = manifest
    const bytes = await tarball({ 'package.json': JSON.stringify(manifest), ...files })
    const path = `/${name}/-/${version}.tgz`
    const dist = { tarball: address + path, shasum: createHash('sha1').update(bytes).digest('hex') }
    const versions = { ...bodies.get(`/${name}`)?.versions, [version]: { ...manifest, dist } }
    bodies.set(path, bytes).set(`/${name}`, { name, 'dist-tags': { latest: version }, versions })
  }
  return { publish, asked }
}

export async function tarball(files) {
  const archive = pack()
  for (const [name, content] of Object.entries(files))
    archive.entry({ name: `package/${name}` }, typeof content === 'string' ? content : stringify(content))
  archive.finalize()
  return gzipSync(await buffer(archive))
}
