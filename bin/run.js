#!/usr/bin/env /bin/sh
':' //; exec node -- "$0" "$@"

// The two lines above are a shell script too. Without the "--", Node takes a later --env-file for its own.

// A Node without this cannot load the rest, not even doctor.
if (!process.getBuiltinModule) {
  console.error(`Error: sitectl cannot run on Node ${process.versions.node}. Install 20.20 or a later LTS release.`)
  process.exit(1)
}
require('../dist/start.cjs').start(process.argv.slice(2))
