import { commandText } from '../lib/text.js'
import type { KnownCause } from '../site/health/known-causes.js'

export function knownCauseText(cause: KnownCause): string {
  switch (cause.kind) {
    case 'missing-file':
      return `The mounted file ${cause.path} is missing${cause.hasFolder ? ': an empty folder is in its place' : ''}.`
    case 'mount-mismatch':
      return 'A mounted path is a file on one side and a folder on the other.'
    case 'crlf':
      return `The script ${cause.path} has CRLF line ends, which keep it from running.`
    case 'unreadable-secret':
      return `Its user cannot read the secret ${cause.path} (owner ${cause.owner}, mode ${cause.mode.toString(8)}).`
    case 'password-changed':
      return `${cause.setting} has changed since the data of ${cause.database} was made. A database keeps its first password.`
  }
}

export function knownCauseAdvice(cause: KnownCause): string[] {
  switch (cause.kind) {
    case 'missing-file':
      return [
        cause.hasFolder
          ? `Remove the folder, then put the file there: ${commandText(['rmdir', cause.path])}`
          : `Put the file ${cause.path} there.`,
      ]
    case 'mount-mismatch':
      return [
        `If you have replaced it, make the container anew: ${commandText(['sitectl', 'compose', 'up', '-d', '--force-recreate', cause.service])}`,
      ]
    case 'crlf':
      return [
        `Convert it to LF: ${commandText(['perl', '-pi', '-e', 's/\\r$//', cause.path])}`,
        ...(cause.inImage ? ['Then build the image again: sitectl up --force'] : []),
        'Keep git from bringing CRLF back with this line in .gitattributes: * text=auto eol=lf',
      ]
    case 'unreadable-secret':
      return [`Keep it in a folder of mode 700, and run: ${commandText(['chmod', '644', cause.path])}`]
    case 'password-changed':
      return [
        `Put the earlier value of ${cause.setting} back, or set the new one inside ${cause.database}.`,
        'Or delete the data and start afresh: sitectl compose clean',
      ]
  }
}
