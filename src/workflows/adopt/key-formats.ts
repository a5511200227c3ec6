import { type EnvKey, wordsOf } from '../../inspect/env-keys.js'
import type { GeneratedKey } from '../../plugins/artifact-schema.js'

type Format = Omit<GeneratedKey, 'key'>

/** Keys whose readers are known to insist on a form. */
const KNOWN: [RegExp, Format][] = [
  [/^APP_KEY$/, { format: 'base64', bytes: 32, prefix: 'base64:' }],
  [/FERNET_KEY$/, { format: 'base64', bytes: 32 }],
  [/SECRET_KEY_BASE$/, { bytes: 64 }],
  // These servers refuse a password without capitals, digits and marks.
  [/(^|_)(SA|OPENSEARCH\w*)_PASSWORD$/, { bytes: 16, prefix: 'Aa1-' }],
  [/^MINIO_/, { bytes: 16 }],
]
const CIPHER_WORDS = /^(enc|encrypt(ion)?|crypto?|cipher|aes|cookie)$/

/** The form of a random value for this key. There is none for a cipher's key of which nothing tells the length. */
export function formatOf(entry: EnvKey): Format | undefined {
  const [, known] = KNOWN.find(([name]) => name.test(entry.key)) ?? []
  const words = wordsOf(entry.key)
  const isCipherKey = words.includes('key') && words.some((word) => CIPHER_WORDS.test(word))
  // A password often goes into a URL, which a "/" of base64 would break.
  if (/pass/i.test(entry.key)) return known ?? {}
  return known ?? describedFormat(entry) ?? (isCipherKey ? undefined : {})
}

function describedFormat({ comment, value }: EnvKey): Format | undefined {
  const text = `${value} ${comment}`
  const [, format, count] = /\brand -(hex|base64) (\d{1,3})\b/.exec(text) ?? []
  if (count) return { bytes: Number(count) || 32, ...(format === 'base64' && { format }) }
  const [, characters] = /\b(\d{2,3})[-_ ]?(hex )?char/i.exec(text) ?? []
  if (characters) return { bytes: Math.ceil(Number(characters) / 2) || 32 }
  const [, bytes] = /\b(\d{2,3})[-_ ]?bytes?\b/i.exec(text) ?? []
  const encoding = /base64/i.test(text) ? 'base64' : /\bhex/i.test(text) ? 'hex' : undefined
  return Number(bytes) && encoding ? { format: encoding, bytes: Number(bytes) } : undefined
}
