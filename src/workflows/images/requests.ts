import { isTag, repositoryOf } from '../../docker/image-reference.js'
import { usageError } from '../../lib/errors.js'

export interface SetArguments {
  tag?: string[]
  image?: string[]
  'build-arg'?: string[]
}

/** One argument of `image set`, split at its first `=`. */
export interface Request {
  flag: keyof SetArguments
  /** SERVICE, or SERVICE.ARG: only the model can tell where a service's name ends. */
  subject: string
  value: string
}

const FORMS = { tag: 'SERVICE=TAG', image: 'SERVICE=IMAGE', 'build-arg': 'SERVICE.ARG=VALUE' } as const

export function parseRequests(given: SetArguments): Request[] {
  const flags = ['tag', 'image', 'build-arg'] as const
  const requests = flags.flatMap((flag) => (given[flag] ?? []).map((argument) => parseRequest(flag, argument)))
  if (requests.length > 0) return requests
  throw usageError('Say what to set.', ...flags.map((flag) => `sitectl image set --${flag} ${FORMS[flag]}`))
}

function parseRequest(flag: Request['flag'], argument: string): Request {
  const [, subject = '', value] = /^([^=]*)(?:=(.*))?$/s.exec(argument) ?? []
  const form = flag === 'build-arg' ? /^[\w.-]+\.[\w-]+$/ : /^[\w.-]+$/
  if (value === undefined || !form.test(subject)) {
    // The value may be a password.
    throw usageError(`--${flag} takes ${FORMS[flag]}, not "${subject}${value === undefined ? '' : '=...'}".`)
  }
  if (flag === 'tag' && !isTag(value)) {
    throw usageError(
      `"${value}" is not a tag.`,
      'A tag has up to 128 letters, digits, "_", "." and "-", and may end in @sha256:DIGEST.',
      ...(repositoryOf(value) ? [`For another image: sitectl image set --image ${subject}=${value}`] : []),
    )
  }
  if (flag === 'image' && !repositoryOf(value)) {
    throw usageError(
      `"${value}" is not an image reference.`,
      'Write [REGISTRY[:PORT]/]NAME[:TAG][@sha256:DIGEST], with NAME in lower case.',
    )
  }
  return { flag, subject, value }
}
