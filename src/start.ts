import { join } from 'node:path'
import { CodeCache } from './cache/code.js'

/** The build fills this in. It changes with any change of the code. */
declare const BUILD_ID: string

/** What bin/run.js calls. The daily commands run from dist/daily, and all others through oclif. */
export async function start(argv: string[]): Promise<void> {
  // Otherwise a run that waits for something which can never come would end as a success.
  const failUnfinished = (): void => {
    process.exitCode ||= 1
  }
  process.on('beforeExit', failUnfinished)
  await run(argv)
  process.off('beforeExit', failUnfinished)
}

async function run(argv: string[]): Promise<void> {
  const command = argv.find((word) => word !== 'compose' && /^\w+$/.test(word))
  const code = new CodeCache(join(import.meta.dirname, 'daily'), [BUILD_ID, command])
  const { main } = code.load('main.cjs') as typeof import('./main.js')
  const left = await main(argv)
  if (left) {
    const node: object & { enableCompileCache?(): void } = process.getBuiltinModule('node:module')
    node.enableCompileCache?.()
    return (await import('./cli/oclif.js')).runOclif(left.argv, left.typed)
  }
  // A failed run may have ended early, before the code that the next one needs was compiled.
  if (!process.exitCode) code.save()
}
