import { Flags } from '@oclif/core'

const repeatable = (helpValue: string, description: string) =>
  Flags.string({ helpValue, description, multiple: true, multipleNonGreedy: true })

export const imageFlags = {
  tag: repeatable('SERVICE=TAG', "Change the tag of a service's image or, if it is built here, of its BASE_IMAGE."),
  image: repeatable('SERVICE=IMAGE', 'Replace the image of a service that is not built here.'),
  'build-arg': repeatable('SERVICE.ARG=VALUE', 'Set a build arg. The value is taken literally.'),
}
