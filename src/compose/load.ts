import { captureDocker, type Target } from '../docker/cli.js'
import { SitectlError } from '../lib/errors.js'
import { unique } from '../lib/lists.js'
import { abridge, linesOf } from '../lib/text.js'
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

const UNSET_VARIABLE = /^warning: The "(.*)" variable is not set\b.*\n?/gm

/** The way out of a complaint. The first match wins. */
const REMEDIES: [RegExp, string][] = [
  [
    /project name must not be empty/,
    "The folder's name gives no project name. Set one in .env, in a-z and 0-9: COMPOSE_PROJECT_NAME=mysite",
  ],
  [/invalid project name/, 'Correct COMPOSE_PROJECT_NAME, or "name" in the Compose file.'],
  [/set by COMPOSE_FILE/, 'Correct or remove COMPOSE_FILE, in .env or in the shell. A ":" separates its files.'],
  [/invalid URL escape/, 'This Compose cannot work below a folder with "%" in its name. Rename that folder.'],
  [/unexpected character "(\uFFFD|\\x00)|invalid .*UTF-8/, 'Save the file named above with the encoding UTF-8.'],
  [
    /env file .* not found|couldn't find env file/,
    'Create that file, or declare it under init_artifacts so that up does. sitectl init finds its example, if there is one.',
  ],
  [
    /required variable|^(invalid |no port|error while interpolating).*No value is set/s,
    'Set the variables in .env. If the project has an example of it, sitectl init proposes to copy that.',
  ],
]

export async function loadModel(target: Target, options: ModelOptions = {}): Promise<ModelResult> {
  const early = target.headStart?.takeModel(target, options)
  if (early) return early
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
    advice: [
      remedyFor(complaint) ?? 'Correct the file named above, then check it with: sitectl compose config --quiet',
    ],
  })
}

export function remedyFor(complaint: string): string | undefined {
  return REMEDIES.find(([pattern]) => pattern.test(complaint))?.[1]
}

/** Whether a complaint is of broken YAML or a misspelt key. A raw load also fails for variables in unusual places. */
export function isMalformed(complaint: string): boolean {
  return /(^|\s)yaml: |go-yaml|additional propert(y|ies) '?[\w.-]+'? (is )?not allowed/i.test(complaint)
}

/** Compose warns at each use of an unset variable, which can bury its reason under hundreds of lines. */
function complaintIn(stderr: string): string {
  const text = readable(stderr)
  const unset = unique([...text.matchAll(UNSET_VARIABLE)].map(([, name = '']) => name))
  const summary = unset.length > 0 ? [`warning: No value is set for ${abridge(unset)}.`] : []
  return [...unique(linesOf(text.replace(UNSET_VARIABLE, ''))), ...summary].join('\n')
}

function readable(stderr: string): string {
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
