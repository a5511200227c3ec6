import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer, isIPv6 } from 'node:net'
import { hasErrorCode } from '../../lib/errors.js'
import { ifAllowed } from '../../lib/if-allowed.js'
import type { HostPort } from './ports.js'

const LISTENING = '0A'

/** Whether something on this machine holds the port. It binds the port for a moment, as Docker would. */
export async function isPortBusy(port: HostPort): Promise<boolean> {
  try {
    if (port.protocol === 'tcp') await bindTcp(port)
    if (port.protocol === 'udp') await bindUdp(port)
    return false
  } catch (error) {
    // Only root may bind a port below 1024, but Linux lists the listeners for everybody.
    if (hasErrorCode(error, 'EACCES') && port.protocol === 'tcp') return listsListener(socketTables(), port)
    return hasErrorCode(error, 'EADDRINUSE')
  }
}

/** `tables` has the lines of /proc/net/tcp and tcp6, whose addresses are hexadecimal with the lowest byte first. */
export function listsListener(tables: string, { address, port }: HostPort): boolean {
  if (isIPv6(address)) return false
  const wanted = Buffer.from(address.split('.').map(Number).reverse()).toString('hex').toUpperCase()
  const isAny = (hex: string): boolean => /^0+$/.test(hex)
  return [...tables.matchAll(/^ *\d+: (\w+):(\w+) \S+ (\w+)/gm)].some(
    ([, held = '', heldPort = '', state]) =>
      state === LISTENING &&
      Number.parseInt(heldPort, 16) === port &&
      (isAny(held) || held === wanted || (isAny(wanted) && held.length === wanted.length)),
  )
}

function socketTables(): string {
  return ['tcp', 'tcp6'].map((name) => ifAllowed(() => readFileSync(`/proc/net/${name}`, 'utf8'))).join('\n')
}

async function bindTcp({ address, port }: HostPort): Promise<void> {
  const server = createServer((client) => client.destroy())
  await once(server.listen({ host: address, port, ipv6Only: isIPv6(address) }), 'listening')
  await once(server.close(), 'close')
}

async function bindUdp({ address, port }: HostPort): Promise<void> {
  const socket = createSocket(isIPv6(address) ? { type: 'udp6', ipv6Only: true } : { type: 'udp4' })
  try {
    await once(socket.bind(port, address), 'listening')
  } finally {
    await once(socket.close(), 'close')
  }
}
