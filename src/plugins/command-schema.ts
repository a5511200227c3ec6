import * as z from 'zod/mini'
import { command, optional, text } from './schema-parts.js'

const siteCommand = z
  .strictObject({
    description: optional(z.string(), 'Shown in the help.'),
    service: optional(text, 'The service in which `exec` runs.'),
    exec: optional(command, 'A command that runs in the service.'),
    run: optional(command, 'A command that runs in the checkout.'),
  })
  .check(
    z.refine(({ service, exec, run }) => (run ? !service && !exec : Boolean(service && exec)), {
      error: 'needs either "run", or "service" and "exec"',
    }),
  )

export const siteCommandsSchema = z.record(z.string(), siteCommand)

export type SiteCommandDefinition = z.infer<typeof siteCommand>
