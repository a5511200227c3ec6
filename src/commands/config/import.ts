import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { Args } from '@oclif/core'
import { BaseCommand } from '../../cli/base-command.js'
import { type ImportReport, importGoConfig } from '../../workflows/import-contexts.js'

export default class Import extends BaseCommand {
  static override summary = "Copy the Go sitectl's contexts, leaving its file as it is."
  static override args = {
    file: Args.string({ ignoreStdin: true, description: 'The default is ~/.sitectl/config.yaml.' }),
  }

  protected async execute(): Promise<ImportReport> {
    const { args } = await this.parse(Import)
    const report = await importGoConfig(resolve(args.file ?? join(homedir(), '.sitectl', 'config.yaml')))
    const lines = [
      ...report.imported.map((name) => `Imported ${name}.`),
      ...report.skipped.map(({ name, reason }) => `Skipped ${name}: ${reason}`),
    ]
    this.invocation.show(lines.length > 0 ? lines : ['That file has no contexts.'])
    for (const warning of report.warnings) this.invocation.progress.warn(warning)
    return report
  }
}
