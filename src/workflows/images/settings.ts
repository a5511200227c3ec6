import { keyOf, labelOf, type Setting } from '../../compose/local-settings/images.js'
import type { Service } from '../../compose/model.js'
import { unknownServiceError } from '../../compose/unknown-service.js'
import { repositoryOf } from '../../docker/image-reference.js'
import type { View } from '../../inspect/images/models.js'
import { SitectlError, usageError } from '../../lib/errors.js'
import { commandText } from '../../lib/text.js'
import { BASE_IMAGE, declaredArgs } from '../../site/images/dockerfile-args.js'
import type { Request } from './requests.js'

/** Turns every request into a value to write, or throws before anything is written. */
export function settingsFor(requests: Request[], view: View): Setting[] {
  const settings = new Map<string, Setting>()
  for (const request of requests) {
    const setting = settingFor(request, view)
    if ((settings.get(keyOf(setting)) ?? setting).value !== setting.value) {
      throw usageError(`Two arguments give ${labelOf(setting)} different values.`, 'Keep one of them.')
    }
    settings.set(keyOf(setting), setting)
  }
  return [...settings.values()]
}

function settingFor({ flag, subject, value }: Request, view: View): Setting {
  const known = [...view.services.keys()]
  const name = flag === 'build-arg' ? owningService(subject, known) : subject
  const service = view.services.get(name)
  if (!service) throw unknownServiceError(name, known)

  if (flag === 'tag') return retagged(name, service, value, view)
  if (flag === 'image' && !service.build) return { service: name, value }
  if (flag === 'image') {
    throw usageError(
      `${name} is built here, so Compose would build over that image instead of running it.`,
      `Change the tag of its base image: sitectl image set --tag ${name}=TAG`,
      `Or the whole base image: ${commandText(['sitectl', 'image', 'set', '--build-arg', `${name}.${BASE_IMAGE}=${value}`])}`,
    )
  }
  if (service.build) return { service: name, arg: subject.slice(name.length + 1), value }
  throw usageError(
    `${name} is not built here, so it takes no build args.`,
    `Use --tag ${name}=TAG or --image ${name}=IMAGE.`,
  )
}

/** Names of both services and args may hold dots. The longest service that fits wins. */
function owningService(subject: string, services: string[]): string {
  const [longest] = services.filter((name) => subject.startsWith(`${name}.`)).sort((a, b) => b.length - a.length)
  return longest ?? subject.slice(0, subject.lastIndexOf('.'))
}

function retagged(name: string, { build, image }: Service, tag: string, view: View): Setting {
  const current = build ? build.args?.[BASE_IMAGE] || declaredArgs(build)?.get(BASE_IMAGE) : image
  // A variable that is still to be filled in, or is blank, does no harm in the old tag, which goes.
  const repository = repositoryOf(current?.replace(/\$\{[^}]*\}|\$\w+/g, 'X').replace(/:$/, '') ?? '')
  if (repository && current?.startsWith(repository)) {
    return { service: name, ...(build && { arg: BASE_IMAGE }), value: `${repository}:${tag}` }
  }
  const whole = `sitectl image set ${build ? `--build-arg ${name}.${BASE_IMAGE}` : `--image ${name}`}=IMAGE:${tag}`
  const versionArgs = Object.keys(build?.args ?? {}).filter((arg) => /version|tag$/i.test(arg))
  const problem = current
    ? `"${current}" does not say which image that is`
    : `it has no ${build ? `${BASE_IMAGE} build arg, in the Compose files or as a default in its Dockerfile` : 'image'}`
  throw new SitectlError(`Cannot change the tag of ${name}: ${problem}.`, {
    code: 'ImageUnknown',
    advice:
      build && !current
        ? [
            ...versionArgs
              .slice(0, 3)
              .map(
                (arg) =>
                  `If ${arg} chooses it: ${commandText(['sitectl', 'image', 'set', '--build-arg', `${name}.${arg}=${tag}`])}`,
              ),
            `For --tag to work, start its Dockerfile with "ARG ${BASE_IMAGE}=IMAGE" and "FROM \${${BASE_IMAGE}}".`,
          ]
        : [
            ...(view.raw && current ? ['Its variables have no values yet. Set them, or run: sitectl up'] : []),
            `Or name the whole image: ${whole}`,
          ],
  })
}
