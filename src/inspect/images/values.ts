import { keyOf, type Target } from '../../compose/local-settings/images.js'
import { imageName } from '../../compose/model.js'
import { soundsSecret } from '../../lib/text.js'
import { declaredArgs } from '../../site/images/dockerfile-args.js'
import type { View } from './models.js'

export interface Change extends Target {
  from: string | null
  to: string | null
  /** Only for a service that has some. */
  profiles?: string[]
}

export function valueIn(view: View | undefined, { service, arg }: Target): string | null {
  const { image, build } = view?.services.get(service) ?? {}
  if (arg === undefined) return image ?? null
  return build?.args && Object.hasOwn(build.args, arg) ? (build.args[arg] ?? null) : null
}

/** Where the model is silent, Compose names the image and the Dockerfile gives the arg. */
export function usedValue(view: View, target: Target, env?: NodeJS.ProcessEnv): string | null {
  const value = valueIn(view, target)
  const build = view.services.get(target.service)?.build
  if (value !== null || !build) return value
  if (target.arg === undefined) return imageName({ name: view.project, services: {} }, target.service, env)
  return declaredArgs(build)?.get(target.arg) ?? null
}

/** Each service's image and build args. */
export function targetsIn({ services }: View): Target[] {
  return [...services].flatMap(([service, { build }]) => [
    { service },
    ...Object.keys(build?.args ?? {}).map((arg) => ({ service, arg })),
  ])
}

export function distinctTargets(targets: Target[]): Target[] {
  return [...new Map(targets.map((target) => [keyOf(target), target])).values()]
}

/** The effective values that differ, ready to be shown. */
export function changesBetween(before: View, after: View): Change[] {
  return distinctTargets([...targetsIn(before), ...targetsIn(after)]).flatMap((target) => {
    if (valueIn(before, target) === valueIn(after, target)) return []
    const [from, to] = [masked(target, usedValue(before, target)), masked(target, usedValue(after, target))]
    return [{ ...target, from, to, profiles: after.services.get(target.service)?.profiles }]
  })
}

/** Hides a build arg that sounds like a secret, and the login in a URL, which may be a token alone. */
export function masked({ arg }: Target, value: string | null): string | null {
  if (!value || arg === undefined) return value
  return soundsSecret(arg) ? '***' : value.replace(/:\/\/[^\s/]+@/g, '://***@')
}
