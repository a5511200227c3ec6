import { readOverrideFile } from '../../compose/local-settings/file.js'
import { keyOf, readSettings, type Target } from '../../compose/local-settings/images.js'
import { findStaleSettings } from '../../compose/local-settings/stale.js'
import { openProject } from '../../compose/project.js'
import { refreshOwnValues } from '../../site/identity/identify.js'
import { BASE_IMAGE, declaredArgs } from '../../site/images/dockerfile-args.js'
import type { Checkout } from '../../state/checkout.js'
import { loadDefaultView, requireView } from './models.js'
import { distinctTargets, masked, targetsIn, usedValue } from './values.js'

export interface ImageList {
  file: string
  /** The file exists, but Compose does not read it. */
  ignored: boolean
  /** False while variables are shown as typed, because the project's env files are missing. */
  interpolated: boolean
  /** Values from `image set` whose service is gone, or is no longer built. */
  stale: Target[]
  services: ServiceImages[]
}

export interface ServiceImages {
  name: string
  built: boolean
  image: Values
  buildArgs: Record<string, Values>
}

export interface Values {
  default: string | null
  override: string | null
  effective: string | null
}

/** The image and build args of every service, in all profiles. Secrets are masked. */
export async function listImages(checkout: Checkout): Promise<ImageList> {
  await refreshOwnValues(checkout)
  const project = openProject(checkout)
  const { override, loaded } = project.files
  const file = readOverrideFile(override)
  const written = readSettings(file)
  const overrides = new Map(written.map((setting) => [keyOf(setting), setting.value]))
  const isLoaded = loaded.includes(override)
  const [view, without, stale] = await Promise.all([
    requireView(checkout),
    isLoaded ? loadDefaultView(checkout) : undefined,
    findStaleSettings(project),
  ])
  const defaults = without ? (without.services ? without : undefined) : view
  const env = project.settings

  const valuesOf = (target: Target): Values => ({
    default: masked(target, defaults ? usedValue(defaults, target, env) : null),
    override: masked(target, overrides.get(keyOf(target)) ?? null),
    effective: masked(target, usedValue(view, target, env)),
  })
  const targets = distinctTargets([...targetsIn(view), ...(defaults ? targetsIn(defaults) : []), ...written])
  const services = [...view.services].map(([name, { build }]) => {
    const base = build && declaredArgs(build)?.has(BASE_IMAGE) ? [BASE_IMAGE] : []
    const args = [...base, ...targets.flatMap(({ service, arg }) => (service === name && arg) || [])]
    const buildArgs = Object.fromEntries(args.map((arg) => [arg, valuesOf({ service: name, arg })]))
    return { name, built: build !== undefined, image: valuesOf({ service: name }), buildArgs }
  })
  return { file: override, ignored: file.text !== undefined && !isLoaded, interpolated: !view.raw, stale, services }
}
