import { posix } from 'node:path'
import type { Header } from 'tar-stream'
import { ARCHIVE_ROOT } from '../docker/archive.js'

// What a stranger's store may hold. The daemon unpacks it inside a holder that mounts nothing else, so an entry that
// got past these rules could still not reach another store or the host's files.

const TYPES = ['file', 'directory', 'symlink', 'link', 'fifo']
const SETUID = 0o4000
const PATH_MAX = 4096
/** The extended headers that Docker writes, without the file capabilities that it also can. */
const PAX_KEY = /^(path|linkpath|size|[ug]id|[ug]name|[mac]time|hdrcharset)$/

/** Makes a function that takes an archive's entries in order, and says what is wrong with each, if anything. */
export function entryRules(): (header: Header) => string | undefined {
  // Docker lists a folder, then its content. So the folders above an entry are all that must be remembered.
  const openFolders: string[] = []
  const links = new Set<string>()
  return ({ name, type, size, mode, linkname, pax }) => {
    const path = name.replace(/\/$/, '')
    const parts = path.split('/')
    if (!isInside(path)) return 'lies outside the store'
    if (!TYPES.includes(type)) return 'is a device or another special file'
    if (type !== 'directory' && (path === ARCHIVE_ROOT || path !== name)) return 'must be a folder'
    if (type !== 'file' && size !== 0) return 'has content, but is not a file'
    if (type !== 'directory' && mode & SETUID) return 'is a setuid program'
    if (!Object.keys(pax ?? {}).every((key) => PAX_KEY.test(key))) return 'has extended attributes'
    if (parts.length > 1 && openFolders[parts.length - 2] !== posix.dirname(path)) {
      return 'lies below a link, or below something else that is not a folder'
    }
    if (type === 'symlink' && !linkname) return 'is a link to nothing'
    if (type === 'link' && (!isInside(linkname ?? '') || parentsOf(linkname).some((parent) => links.has(parent)))) {
      return 'is a hard link to something outside the store'
    }
    openFolders.length = parts.length - 1
    if (type === 'directory') openFolders.push(path)
    // A hard link to a symlink is a symlink too. Case is ignored, as some file systems do.
    if (type === 'symlink' || (type === 'link' && links.has(folded(linkname)))) links.add(folded(path))
    return undefined
  }
}

function isInside(path: string): boolean {
  const [root, ...rest] = path.split('/')
  return path.length <= PATH_MAX && root === ARCHIVE_ROOT && rest.every((part) => !['', '.', '..'].includes(part))
}

function parentsOf(path: string): string[] {
  const parts = folded(path).split('/')
  return parts.map((_, index) => parts.slice(0, index).join('/'))
}

function folded(path: string): string {
  return path.normalize().toLowerCase()
}
