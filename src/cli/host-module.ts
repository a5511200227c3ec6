import module from 'node:module'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'

/** Makes `import ... from 'sitectl'` in a plugin mean the sitectl that runs it, so that it needs no copy of its own. */
export function provideHostModule(root: string): void {
  const url = pathToFileURL(join(root, 'dist/index.js')).href
  type Resolve = (specifier: string, context: object, next: (specifier: string, context: object) => object) => object
  const { registerHooks } = module as { registerHooks?: (hooks: { resolve: Resolve }) => void }
  // Node 20 has only `register`, which later versions deprecate.
  if (registerHooks) {
    registerHooks({ resolve: (specifier, context, next) => next(specifier === 'sitectl' ? url : specifier, context) })
    return
  }
  const hook = `export const resolve = (name, context, next) => next(name === 'sitectl' ? ${JSON.stringify(url)} : name, context)`
  module.register(`data:text/javascript,${encodeURIComponent(hook)}`)
}
