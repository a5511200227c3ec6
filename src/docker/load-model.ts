import { SitectlError } from '../errors.js'
import { linesOf } from '../text.js'
import { captureDocker, type Target } from './cli.js'
import type { Model } from './model.js'

/** The model with the JSON that Compose printed for it, or Compose's reason for refusing. */
export type ModelResult = { model: Model; json: string } | { model?: undefined; complaint: string }

export interface ModelOptions {
  /** Include the services of inactive profiles. */
  allProfiles?: boolean
  /** Leave variables as they are typed. It loads on a fresh checkout, but only names and paths can be trusted. */
  raw?: boolean
  /** Accept cycles and references that lead nowhere, and keep the resources that nothing uses. */
  lenient?: boolean
  /** Do not read the services' env files. Compose 2 refuses this, or reads them all the same. */
  skipEnvFiles?: boolean
}

export async function loadModel(target: Target, options: ModelOptions = {}): Promise<ModelResult> {
  const { allProfiles, raw, lenient, skipEnvFiles } = options
  const profiles = allProfiles ? ['--profile', '*'] : []
  const config = lenient ? ['--all-resources', 'config', '--no-consistency'] : ['config']
  const omissions = [...(raw ? ['--no-interpolate'] : []), ...(skipEnvFiles ? ['--no-env-resolution'] : [])]
  const args = ['compose', ...profiles, ...config, '--format', 'json', ...omissions]
  const { ok, stdout, stderr } = await captureDocker(target, args)
  if (!ok) return { complaint: complaintIn(stderr) }
  // Compose prints each "$" doubled, so that its output can be read back.
  const parsed = JSON.parse(raw ? stdout : stdout.replaceAll('$$', () => '$')) as Model
  return { model: { ...parsed, services: parsed.services ?? {} }, json: stdout }
}

export function modelError(complaint: string): SitectlError {
  return new SitectlError('Compose cannot load this project.', {
    code: 'ComposeInvalid',
    details: linesOf(complaint),
    advice: ['Correct the file named above, then check it with: sitectl compose config --quiet'],
  })
}

function complaintIn(stderr: string): string {
  return (
    stderr
      .replace(
        /^time="[^"]*" level=(\w+) msg="(.*)"$/gm,
        (_, level, text) => `${level}: ${text.replace(/\\(.)/g, '$1')}`,
      )
      // Compose quotes the line of an env file that it cannot parse, and that may be a password.
      .replace(/(in variable name|unterminated quoted value) .*/g, '$1')
      .replace(/(Invalid template): .*/g, '$1')
      .trim()
  )
}
