import { SiteCommand } from 'sitectl'

export default class Info extends SiteCommand {
  static summary = 'Show where the site can be opened.'

  async execute() {
    const site = await this.openSite()
    const urls = await site.urls()
    for (const { service, url } of urls) this.log(`${service}: ${url}`)
    if (urls.length === 0) this.log('The site is not running. Start it with: sitectl up')
    return { dir: site.dir, urls }
  }
}
