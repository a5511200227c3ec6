#!/usr/bin/env /bin/sh
':' //; exec node -- "$0" "$@"

// The two lines above are a shell script too. Without the "--", Node takes a later --env-file for its own.

process.getBuiltinModule('node:module').enableCompileCache?.()
const { main } = await import('../dist/main.js')
await main(process.argv.slice(2))
