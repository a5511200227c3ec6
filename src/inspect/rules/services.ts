import { imageName } from '../../compose/model.js'
import { repositoryOf } from '../../docker/image-reference.js'
import { groupBy } from '../../lib/lists.js'
import { abridge } from '../../lib/text.js'
import { offsetOf, type YamlFile } from '../../lib/yaml-file.js'
import { isUnresolved, type RuleResult, type Subject } from '../finding.js'

const SWARM_KEYS = ['endpoint_mode', 'labels', 'placement', 'rollback_config', 'update_config']

/** `config` lets these pass, and `up` then fails. The usual cause is a variable that is not set. */
export function invalidImage({ model }: Subject): RuleResult[] {
  const broken = Object.keys(model.services).filter((name) => {
    const { image } = model.services[name] ?? {}
    return image && !isUnresolved(image) && repositoryOf(image) === undefined
  })
  return [...groupBy(broken, (name) => imageName(model, name))].map(([image, names]) => ({
    severity: 'error',
    rule: 'invalid-image',
    at: ['services', names[0] ?? '', 'image'],
    message: `Docker will refuse "${image}", the image of ${abridge(names)}: it is no valid name.`,
    fix: 'Correct the name, or set the variables in it in .env.',
  }))
}

/** A definition's author is held to a digest. Elsewhere, only an image with no version at all is worth a word. */
export function unpinnedImage({ site, model, whole, env }: Subject): RuleResult[] {
  const builders = [
    ...Object.keys(whole.services).filter((name) => whole.services[name]?.build),
    ...(site.definition.images ?? []).flatMap(({ service, build_policy }) =>
      build_policy === 'Never' ? [] : [service],
    ),
  ]
  const built = new Set(builders.map((name) => withoutLatest(imageName(whole, name, env))))
  const isUnpinned = (image: string): boolean =>
    repositoryOf(image) !== undefined &&
    !image.includes('@') &&
    !built.has(withoutLatest(image)) &&
    (site.managed || !hasVersion(image))
  const pulled = Object.keys(model.services).filter((name) => {
    const { image, pull_policy } = model.services[name] ?? {}
    return image && pull_policy !== 'never' && isUnpinned(image)
  })
  const users = groupBy(pulled, (name) => imageName(model, name))
  return [...users].map(([image, names]) => ({
    severity: 'warning',
    kind: 'style',
    rule: 'unpinned-image',
    at: ['services', names[0] ?? '', 'image'],
    message: `The image ${image} of ${abridge(names)} has no ${hasVersion(image) ? 'digest' : 'version'}, so another machine may pull another one.`,
    fix: `Write it as ${hasVersion(image) ? image : `${withoutLatest(image)}:VERSION`}@sha256:DIGEST; docker image ls --digests shows the digest.`,
  }))
}

export function swarmOnly({ whole }: Subject): RuleResult[] {
  // Compose prints an empty placement for every service that has a deploy section.
  const isSet = (value: unknown): boolean => Object.keys(value ?? {}).length > 0
  return Object.entries(whole.services).flatMap(([name, { deploy = {} }]) =>
    [...SWARM_KEYS.filter((key) => isSet(deploy[key])), ...(deploy.mode === 'global' ? ['mode'] : [])].map(
      (key): RuleResult => ({
        severity: 'warning',
        kind: 'style',
        rule: 'swarm-only',
        at: ['services', name, 'deploy', key],
        message: `Only Swarm reads deploy.${key}; Compose ignores it.`,
        fix:
          key === 'labels' ? "Move them to the service's own labels." : 'Remove it, unless Swarm runs this file too.',
      }),
    ),
  )
}

export function obsoleteVersion(sources: YamlFile[]): RuleResult[] {
  return sources
    .filter(({ document }) => document.has('version'))
    .map(({ document, placeOf }) => ({
      severity: 'warning',
      kind: 'style',
      rule: 'obsolete-version',
      at: ['version'],
      place: placeOf(offsetOf(document, ['version'])),
      message: 'The version key is obsolete: Compose ignores it, and says so on every run.',
      fix: 'Remove the line.',
    }))
}

function withoutLatest(image: string): string {
  return image.replace(/:latest$/, '')
}

function hasVersion(image: string): boolean {
  return /:[^/]+$/.test(withoutLatest(image))
}
