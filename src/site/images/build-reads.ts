import { posix } from 'node:path'
import type { Build } from '../../compose/model.js'
import { unique } from '../../lib/lists.js'
import { readDockerfile } from './build-recipe.js'
import { parseStages, type Read, type Stage, UNKNOWN } from './dockerfile-stages.js'

const IMAGE_CONTEXT = 'docker-image://'

/** What the stages that a build's target needs can read. */
export interface BuildReads {
  sources: Source[]
  /** The images of FROM, `COPY --from` and mounts, as they are written. */
  images: string[]
  /** When false, the build may also read anything else in any of its contexts. */
  certain: boolean
}

export interface Source extends Pick<Read, 'copies' | 'excludes' | 'to'> {
  /** A folder, or the address of a remote context. */
  context: string
  /** Relative to the context, and empty for all of it. It may have wildcards. */
  path: string
}

export function buildReadsOf(build: Build): BuildReads {
  const { stages, understood } = parseStages(readDockerfile(build) ?? '', build.args ?? {})
  const target = build.target ? findStage(stages, build.target) : stages.at(-1)
  const needed = new Set(target ? [target] : [])
  const sources: Source[] = []
  const images: string[] = []
  let certain = understood && target !== undefined

  const addSource = (context: string, { path, copies, excludes, to }: Read): void => {
    if (path === UNKNOWN) certain = false
    // As in Docker, ".." cannot leave the context.
    else sources.push({ context, path: posix.resolve('/', path).slice(1), copies, excludes, to })
  }
  const follow = (read: Read, candidates: Stage[]): void => {
    const { from } = read
    if (from === undefined) addSource(build.context ?? '', read)
    else if (from === UNKNOWN || from === '') {
      certain = false
      for (const stage of candidates) needed.add(stage)
    } else {
      const stage = findStage(candidates, from)
      // A named context wins over a stage or an image of the same name.
      const context = namedContext(build, stage?.name ?? from)
      if (context === undefined) {
        if (stage) needed.add(stage)
        else if (from !== 'scratch') images.push(from)
      } else if (context.startsWith(IMAGE_CONTEXT)) images.push(context.slice(IMAGE_CONTEXT.length))
      else if (isFiles(context)) addSource(context, read)
    }
  }

  // A set's loop also visits what is added to it meanwhile.
  for (const stage of needed) {
    const { base } = stage
    const earlier = stages.slice(0, stages.indexOf(stage))
    follow({ from: base, path: '', copies: true, excludes: [] }, earlier)
    const triggered = base === UNKNOWN ? [] : (findStage(earlier, base)?.onbuild ?? [])
    // An image's own ONBUILD instructions cannot be seen from here, but by convention its name tells of them.
    if (triggered.length > 0 || /onbuild/i.test(String(base))) certain = false
    for (const read of [...triggered, ...stage.reads]) follow(read, stages)
  }
  return { sources, images: unique(images), certain }
}

/** The images that a build starts from or copies from. Those of `service:` contexts are not among them. */
export function baseImagesOf(build: Build): string[] {
  return buildReadsOf(build).images
}

/** The main context and the named ones, less those that are images. */
export function fileContextsOf({ context = '', additional_contexts = {} }: Build): string[] {
  return unique([context, ...Object.values(additional_contexts).filter(isFiles)])
}

function namedContext({ additional_contexts = {} }: Build, reference: string): string | undefined {
  const short = (name: string): string => name.replace(/^docker\.io\/(library\/)?|:latest$/g, '')
  return Object.entries(additional_contexts).find(([name]) => short(name) === short(reference))?.[1]
}

function findStage(stages: Stage[], reference: string): Stage | undefined {
  return stages.find(({ name }, index) => name === reference.toLowerCase() || String(index) === reference)
}

function isFiles(context: string): boolean {
  return !context.startsWith('service:') && !context.startsWith(IMAGE_CONTEXT)
}
