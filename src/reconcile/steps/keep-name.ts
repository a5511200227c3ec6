import type { KeepNameStep } from './step.js'

/** Writes the name where plain Compose finds it too. */
export async function runKeepName({ file, name }: KeepNameStep): Promise<undefined> {
  const { saveLocalName } = await import('../../compose/local-settings/name.js')
  await saveLocalName(file, name)
}
