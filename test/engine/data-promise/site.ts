import { definition, freePort, probe, SECRET, script } from '../../support/stacks.js'

export const DATA_PATH = '/var/lib/postgresql/data'

const ALL = { named: 'volume', anon: 'anonymous', folder: 'folder' }

/** The repository's branches: each one's services, with the kind of store that they use. */
export const BRANCHES = {
  main: { services: ALL },
  'only-named': { services: { named: 'volume' } },
  'no-named': { services: { anon: 'anonymous', folder: 'folder' } },
  renamed: { services: { named2: 'volume', anon2: 'anonymous', folder2: 'folder' } },
  fixed: { services: { ...ALL, named: 'fixed' } },
  declared: { services: ALL, declaresFolder: true },
}

// Like a real database, it keeps the password of its first start. The modes let any user copy and delete its folder.
const DATABASE = `
  cd ${DATA_PATH} && chmod 777 . && umask 0
  test -s password || cat /run/secrets/password > password
  exec sleep 3600`

/** Every checkout wants the same port for it. It answers with its project's name. */
const WEB = 'echo -n $COMPOSE_PROJECT_NAME > /tmp/index.html; exec httpd -f -p 80 -h /tmp'

/** Makes the repository that every checkout comes from. */
export async function createOrigin(sandbox) {
  const origin = sandbox.site({ '.gitignore': `.env\nsecrets/\n${dataFolder(sandbox)}/\n` }, 'origin')
  await origin.git('init -q')
  const port = await freePort()
  for (const [name, branch] of Object.entries(BRANCHES)) {
    origin.write(filesOf(branch, sandbox, port))
    for (const args of [`checkout -qB ${name}`, 'add .', `commit -qm ${name}`]) await origin.git(args)
  }
  await origin.git('checkout -q main')
  return origin
}

/** Its name is unique, or sitectl could take another test's moved database for this one's. */
export function dataFolder(sandbox) {
  return `${sandbox.name}-pgdata`
}

export function fixedVolumeName(sandbox) {
  return `${sandbox.name}-fixed`
}

function filesOf({ services, declaresFolder }, sandbox, port) {
  const kinds = Object.values(services)
  const sources = { volume: 'data:', fixed: 'fixed:', anonymous: '', folder: `./${dataFolder(sandbox)}:` }
  const database = (kind) => script(DATABASE, { volumes: [sources[kind] + DATA_PATH], secrets: ['password'] })
  return {
    'sitectl.yaml': definition({ init_artifacts: [SECRET], data_folders: declaresFolder && [dataFolder(sandbox)] }),
    'compose.yaml': {
      services: {
        ...Object.fromEntries(Object.entries(services).map(([name, kind]) => [name, database(kind)])),
        web: script(WEB, {
          ports: [`127.0.0.1:${port}:80`],
          ...probe('wget -qO- 127.0.0.1', { retries: 50, interval: '1s' }),
        }),
      },
      volumes: {
        ...(kinds.includes('volume') && { data: {} }),
        ...(kinds.includes('fixed') && { fixed: { name: fixedVolumeName(sandbox) } }),
      },
      secrets: { password: { file: SECRET.path } },
    },
  }
}
