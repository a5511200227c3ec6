import { Document, isMap, isPair, isScalar, visit } from 'yaml'
import type { SiteFile } from '../../plugins/schema.js'

const COMMENTS: Record<string, string> = {
  init_artifacts: 'Written when missing, and deleted by `sitectl compose clean`. List only what can be made again.',
  docker_compose_init: 'Run before the first start, and when an artifact or an init volume is missing.',
  init_volumes: 'The data of the site. `sitectl up --reset-init` deletes these.',
  images: 'OnChange rebuilds when a file of the build changes, or with `inputs` only one of those.',
  may_exit: 'Fine whether they run or have exited 0. Move a job to one_shots to have `up` wait for it.',
  command_timeout: 'Seconds after which an init or first_start command is stopped.',
  first_start: 'Run once, after the first healthy start on new data.',
}

/** The text of sitectl.yaml, with what is left to do at its end. */
export function siteFileText(content: SiteFile, todo: string[]): string {
  const document = new Document(content)
  document.commentBefore = ' What `sitectl up` does before it starts this site.'
  visit(document, {
    Pair(_, { key }, path) {
      const comment = isScalar(key) && path.filter(isMap).length === 2 && COMMENTS[String(key.value)]
      if (comment) key.commentBefore = ` ${comment}`
    },
    Map(_, map, path) {
      const isLong = ['generate', 'exec', 'db'].some((key) => map.has(key))
      map.flow = path.filter(isMap).length >= 2 && !isLong
    },
    Seq(_, list, path) {
      const owner = path.at(-1)
      list.flow = isPair(owner) && /^(may_exit|exec|compose_files)$/.test(String(owner.key))
    },
  })
  if (todo.length > 0)
    document.comment = [' Left to you:', ...todo.map((item) => ` - ${item.replace(/\s/g, ' ')}`)].join('\n')
  return document.toString({ lineWidth: 0 })
}
