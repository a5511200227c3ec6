// The grammar of github.com/distribution/reference, which Docker applies to every image name.
const HOST_PART = '[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?'
const REGISTRY = `(?:${HOST_PART}(?:\\.${HOST_PART})*|\\[[a-fA-F0-9:]+\\])(?::\\d+)?`
const PATH_PART = '[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*'
const TAG = '\\w[\\w.-]{0,127}'
const DIGEST = '(?:sha256:[a-f0-9]{64}|sha384:[a-f0-9]{96}|sha512:[a-f0-9]{128})'
const MAX_REFERENCE_LENGTH = 1024

const REFERENCE = new RegExp(`^((?:${REGISTRY}/)?${PATH_PART}(?:/${PATH_PART})*)(?::${TAG})?(?:@${DIGEST})?$`)
const TAG_AND_DIGEST = new RegExp(`^${TAG}(?:@${DIGEST})?$`)

/** The image's name without tag and digest, or `undefined` when the text is no image reference. */
export function repositoryOf(reference: string): string | undefined {
  return reference.length > MAX_REFERENCE_LENGTH ? undefined : REFERENCE.exec(reference)?.[1]
}

/** A tag, which may bring a digest of its own. */
export function isTag(text: string): boolean {
  return TAG_AND_DIGEST.test(text)
}
