import { createHash } from 'node:crypto'
import { gzipSync } from 'node:zlib'
import { execa } from 'execa'

const TYPE = 'application/vnd.docker'

const made = {}

/**
 * Puts busybox, with RELEASE in its environment, in the throwaway engine's registry. Returns its name and digest.
 * It goes past the engine, which thus knows nothing of it until a pull. Without that registry the test is skipped.
 */
export async function publish(sandbox, skip, name, release) {
  const { REGISTRY, THROWAWAY_ENGINE } = process.env
  skip(!THROWAWAY_ENGINE, 'only the throwaway engine has a registry')
  const repository = `${sandbox.name}/${name}`
  const url = `http://${REGISTRY}/v2/${repository}`
  made.busybox ??= exportBusybox()
  const { tar, layer, architecture } = await made.busybox

  const config = JSON.stringify({
    architecture,
    os: 'linux',
    config: { Env: ['PATH=/bin', `RELEASE=${release}`], Labels: { repository } },
    rootfs: { type: 'layers', diff_ids: [digestOf(tar)] },
    history: [{ created_by: 'import' }],
  })
  const manifest = {
    schemaVersion: 2,
    mediaType: `${TYPE}.distribution.manifest.v2+json`,
    config: await upload(url, `${TYPE}.container.image.v1+json`, config),
    layers: [await upload(url, `${TYPE}.image.rootfs.diff.tar.gzip`, layer)],
  }
  const body = JSON.stringify(manifest)
  await send('PUT', `${url}/manifests/1`, body, manifest.mediaType)
  return { image: `${REGISTRY}/${repository}:1`, digest: digestOf(body) }
}

async function exportBusybox() {
  const pack = ['run', '--rm', '--network', 'none', 'busybox', 'tar', '-C', '/', '-c', 'bin', 'tmp']
  const { stdout: tar } = await execa('docker', pack, { encoding: 'buffer', stripFinalNewline: false })
  const { stdout: architecture } = await execa('docker', ['version', '--format', '{{.Server.Arch}}'])
  return { tar, layer: gzipSync(tar, { level: 1 }), architecture }
}

async function upload(url, mediaType, content) {
  const digest = digestOf(content)
  const { headers } = await send('POST', `${url}/blobs/uploads/`)
  await send('PUT', `${headers.get('location')}&digest=${digest}`, content)
  return { mediaType, digest, size: Buffer.byteLength(content) }
}

async function send(method, url, body, type = 'application/octet-stream') {
  const reply = await fetch(url, { method, body, headers: { 'Content-Type': type } })
  if (!reply.ok) throw new Error(`${method} ${url}: ${await reply.text()}`)
  return reply
}

function digestOf(content) {
  return `sha256:${createHash('sha256').update(content).digest('hex')}`
}
