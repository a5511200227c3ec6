import { DATA_PATH, dataFolder } from './site.js'

// What is really there, found with the Docker CLI alone. Nothing here asks sitectl.

/** The test's databases. `source` is the volume's name or the host path at the data path. */
export async function listContainers(sandbox) {
  const ids = lines(await sandbox.docker('ps', '-aq', '--filter', `name=${sandbox.name}`))
  if (ids.length === 0) return []
  return JSON.parse(await sandbox.docker('inspect', ...ids)).flatMap(({ Id, Name, State, Config, Mounts }) => {
    const mount = Mounts.find(({ Destination }) => Destination === DATA_PATH)
    if (!mount) return []
    return {
      id: Id,
      name: Name.slice(1),
      running: State.Running,
      startedAt: State.StartedAt,
      project: Config.Labels['com.docker.compose.project'],
      service: Config.Labels['com.docker.compose.service'],
      dir: Config.Labels['com.docker.compose.project.working_dir'],
      isFolder: mount.Type === 'bind',
      source: mount.Name ?? mount.Source,
    }
  })
}

/** Adds a row to a running database, once it has set itself up. */
export async function addRow(sandbox, container, row) {
  const script = `cd ${DATA_PATH}; until test -s password; do sleep 0.05; done; umask 0; echo ${row} >> rows`
  await sandbox.docker('exec', container.id, 'timeout', '60', 'sh', '-c', script)
}

/** The password and rows of each store that exists, by its key. Anonymous volumes are found only if they are given. */
export async function readStores(sandbox, checkouts, knownKeys) {
  const volumes = lines(await sandbox.docker('volume', 'ls', '-q')).filter(
    (name) => name.includes(sandbox.name) || knownKeys.includes(name),
  )
  const contents = new Map()
  if (volumes.length > 0) {
    const mounts = volumes.flatMap((name) => ['-v', `${name}:/stores/${name}:ro`])
    const script = 'cd /stores; for each in *; do echo $each $(cat $each/password) $(cat $each/rows); done'
    const output = await sandbox.docker('run', '--rm', '--network=none', ...mounts, 'busybox', 'sh', '-c', script)
    for (const [name, password, ...rows] of lines(output).map((line) => line.split(' ')))
      contents.set(name, { password, rows })
  }
  const path = dataFolder(sandbox)
  for (const { id, folder } of checkouts) {
    const read = (name) => (folder.has(`${path}/${name}`) ? lines(folder.read(`${path}/${name}`)) : [])
    if (folder.has(path)) contents.set(folderKey(id), { password: read('password')[0], rows: read('rows') })
  }
  return contents
}

export async function readPage(url) {
  return (await fetch(url)).text()
}

/** A data folder is known by its checkout, since its path changes with a move. */
export function folderKey(checkoutId) {
  return `the data folder of ${checkoutId}`
}

function lines(text) {
  return text.split('\n').filter(Boolean)
}
