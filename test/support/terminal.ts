import { stripVTControlCharacters } from 'node:util'
import { join } from 'shlex'
import { vi } from 'vitest'
import { SITECTL } from './folder.js'

/** Runs sitectl on a real pseudo-terminal, through script(1). */
export function inTerminal(folder, args, options = {}) {
  const command = `stty cols 120 rows 40; exec ${join([SITECTL, ...(typeof args === 'string' ? args.split(' ') : args)])}`
  const scriptArgs =
    process.platform === 'darwin' ? ['-q', '/dev/null', 'sh', '-c', command] : ['-qefc', command, '/dev/null']
  const env = { TERM: 'xterm-256color', SHELL: '/bin/sh', CI: undefined, ...options.env }
  const child = folder.spawn('script', scriptArgs, { ...options, env, stdin: 'pipe', timeout: 280_000 })
  let raw = ''
  child.stdout.on('data', (chunk) => {
    raw += chunk
  })
  const screen = () => stripVTControlCharacters(raw)
  return {
    screen,
    raw: () => raw,
    type: (keys) => child.stdin.write(keys),
    see: (text) =>
      until(() => {
        if (!screen().includes(text)) throw new Error(`"${text}" is not on the screen:\n${screen()}`)
        return true
      }),
    exitCode: async () => (await child).exitCode,
  }
}

/** Waits for something to become true. */
export function until(condition) {
  return vi.waitFor(
    async () => {
      if (!(await condition())) throw new Error(`Still false: ${condition}`)
    },
    { timeout: 150_000, interval: 100 },
  )
}
