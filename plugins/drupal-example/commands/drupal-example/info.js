import { SiteCommand, SitectlError } from 'sitectl'

export default class Info extends SiteCommand {
  static summary = "Show the site's URL and how to log in"
  static description = "Names the file that holds the administrator's first password. The password is never printed."
  static examples = ['<%= config.bin %> <%= command.id %>', '<%= config.bin %> <%= command.id %> --json']

  async execute() {
    await this.parse(Info)
    const site = await this.openSite()
    const [urls, model] = await Promise.all([site.urls(), site.composeOutput(['config', '--format', 'json'])])
    const { services, secrets } = JSON.parse(model)
    if (!services?.drupal || !secrets?.admin_password?.file) {
      throw new SitectlError(`${site.dir} is not a drupal-example site.`, {
        code: 'NotADrupalSite',
        details: ['Such a site has a drupal service and an admin_password secret.'],
        advice: ["Run this in the site's folder, or name the site with --context."],
      })
    }

    const url = urls.find(({ service }) => service === 'drupal')?.url ?? null
    const loginUrl = url && new URL('/user/login', url).href
    const username = 'admin'
    // Compose prints $ as $$.
    const passwordFile = secrets.admin_password.file.replaceAll('$$', '$')

    this.log(`Site:      ${url ?? 'not running; start it with `sitectl compose up`'}`)
    if (loginUrl) this.log(`Log in:    ${loginUrl}`)
    this.log(`Username:  ${username}`)
    this.log(`Password:  in ${passwordFile}, unless you have changed it in Drupal`)
    return { url, loginUrl, username, passwordFile }
  }
}
