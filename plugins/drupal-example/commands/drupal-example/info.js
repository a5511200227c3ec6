import { SiteCommand } from 'sitectl'

export default class Info extends SiteCommand {
  static summary = "Show the site's URL and how to log in"
  static description = "Names the file that holds the administrator's first password. The password is never printed."
  static examples = ['<%= config.bin %> <%= command.id %>', '<%= config.bin %> <%= command.id %> --json']

  async execute() {
    await this.parse(Info)
    const site = await this.openSite()
    const [urls, model] = await Promise.all([site.urls(), site.composeOutput(['config', '--format', 'json'])])
    const { secrets } = JSON.parse(model)

    const url = urls.find(({ service }) => service === 'drupal')?.url ?? null
    const loginUrl = url && new URL('/user/login', url).href
    const username = 'admin'
    // Compose prints $ as $$.
    const passwordFile = secrets.admin_password.file.replaceAll('$$', '$')

    this.log(`Site:      ${url ?? 'not running; start it with `sitectl up`'}`)
    if (loginUrl) this.log(`Log in:    ${loginUrl}`)
    this.log(`Username:  ${username}`)
    this.log(`Password:  in ${passwordFile}, unless you have changed it in Drupal`)
    return { url, loginUrl, username, passwordFile }
  }
}
