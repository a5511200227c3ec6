import envPaths from 'env-paths'

/** Contexts live in `config`; records, locks and installed plugins in `data`; what can be made again in `cache`. */
export function stateFolders(): { config: string; data: string; cache: string } {
  const { config, data, cache } = envPaths('sitectl', { suffix: '' })
  const { SITECTL_CONFIG_DIR, SITECTL_DATA_DIR, SITECTL_CACHE_DIR } = process.env
  return { config: SITECTL_CONFIG_DIR || config, data: SITECTL_DATA_DIR || data, cache: SITECTL_CACHE_DIR || cache }
}
