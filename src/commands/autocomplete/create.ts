// Bundled like all other code, so that the package has no dependencies. Its "exports" do not list the commands.
export { default } from '../../../node_modules/@oclif/plugin-autocomplete/lib/commands/autocomplete/create.js'
