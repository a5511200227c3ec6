import { blankRecord } from '../../src/state/record.js'
import { container, volume } from './observations.js'

// Facts about the site "shop" in /shop, for the tables on identity, data and teardown.

export const DAEMON = { id: 'here', root: '/var/lib/docker' }
export const PGDATA = '/var/lib/postgresql/data'
export const ANONYMOUS = 'a'.repeat(64)
export const OLDER_ANONYMOUS = 'b'.repeat(64)

export const named = (source, target = PGDATA, more = {}) => ({ type: 'volume', source, target, ...more })
export const bound = (source, target = PGDATA, more = {}) => ({ type: 'bind', source, target, ...more })

export function claim(fields = {}) {
  const volumes = { initVolumes: ['shop_data'], externalVolumes: [] }
  return { name: 'shop', daemon: DAEMON.id, claimedAt: 10, ...volumes, ...fields }
}

export function record(fields = {}, dir = '/shop') {
  return { ...blankRecord(dir), ...fields }
}

/** Another checkout, in /other. */
export function neighbour(project, more = {}) {
  return { record: record({ project }, '/other'), location: '/other', busy: false, ...more }
}

export function gone(project) {
  return neighbour(project, { location: undefined })
}

export function projectVolume(key = 'data', fields = {}) {
  return volume(`shop_${key}`, { project: 'shop', key, ...fields })
}

/** By default, the database's init volume. */
export function store(fields = {}) {
  const roles = { database: true, declared: true, external: false, inUse: true }
  return { kind: 'volume', name: 'data', source: 'shop_data', project: 'shop', state: 'present', ...roles, ...fields }
}

export function folderStore(source, fields = {}) {
  return store({ kind: 'folder', name: source, source, declared: false, ...fields })
}

export function anonymousStore(service, path, fields = {}) {
  const mount = { service, replica: 1, path }
  const roles = { declared: false, database: service === 'db' }
  return store({ kind: 'anonymous', name: `${service}:${path}`, source: ANONYMOUS, mount, ...roles, ...fields })
}

export function mounting(service, mount, fields = {}) {
  return container(service, { mounts: [mount], volumes: mount.type === 'volume' ? [mount.source] : [], ...fields })
}
