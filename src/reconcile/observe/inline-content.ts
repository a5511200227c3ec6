import type { Model } from '../../compose/model.js'
import type { ComposeProject } from '../../compose/project.js'
import type { Container } from '../../docker/containers.js'
import { digest } from '../../lib/fingerprint.js'
import type { CheckoutRecord } from '../../state/record.js'
import type { Observation } from './observe.js'

// Compose copies a secret or config that has `content` or `environment` into the container, but leaves it out of the
// service's hash, so by itself it never applies a change.

/** A fingerprint for each service that gets such a copy. */
export function observeInlineContent({ dir, settings }: ComposeProject, model: Model): Record<string, string> {
  const entries = Object.entries(model.services).flatMap(([name, service]) => {
    const sources = (['secrets', 'configs'] as const).flatMap((kind) =>
      (service[kind] ?? []).map(({ source }) => model[kind]?.[source] ?? {}),
    )
    const values = sources.flatMap(
      ({ content, environment }) => content ?? (environment ? [settings[environment] ?? ''] : []),
    )
    return values.length > 0 ? [[name, digest([dir, name, values])]] : []
  })
  return Object.fromEntries(entries)
}

export function holdsOldInlineContent(
  {
    wanted: { inlineContent },
    stored: {
      record: { inline },
    },
  }: Observation,
  { id, service }: Container,
): boolean {
  const last = inline?.services[service]
  return Boolean(inline?.outdated.includes(id)) || (last !== undefined && last !== inlineContent[service])
}

/** To be recorded before `up`, so that it holds whether or not `up` gets as far as recreating them. */
export function inlineRecordFor(observation: Observation): CheckoutRecord['inline'] {
  const {
    wanted: { inlineContent, model },
    live,
    stored: { record },
  } = observation
  const inactive = Object.entries(record.inline?.services ?? {}).filter(([name]) => !model?.services[name])
  const isOutdated = (container: Container): boolean =>
    Boolean(model?.services[container.service]) && holdsOldInlineContent(observation, container)
  return {
    services: { ...Object.fromEntries(inactive), ...inlineContent },
    outdated: live.containers.filter(isOutdated).map(({ id }) => id),
  }
}
