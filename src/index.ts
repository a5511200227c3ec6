// What plugin authors import.
export { Args, Flags } from '@oclif/core'
export { type OpenOptions, PassThroughCommand, SiteCommand } from './cli/site-command.js'
export type { SiteHandle, Streams } from './cli/site-handle.js'
export { type FailureOptions, SitectlError } from './lib/errors.js'
export type { InitArtifact } from './plugins/artifact-schema.js'
export type {
  BuildPolicy,
  CreateDefinition,
  ImageDefinition,
  PluginFile,
  SiteFile,
} from './plugins/schema.js'
export type { ServiceUrl } from './site/urls.js'
