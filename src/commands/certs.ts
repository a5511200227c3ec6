import { BaseCommand } from '../cli/base-command.js'
import { LOCAL_DOMAINS, LOCAL_NETWORKS } from '../plugins/local-names.js'
import { authorityFiles } from '../site/certificates/files.js'
import { type AuthorityDocument, authorityLines } from '../ui/certs.js'

export default class Certs extends BaseCommand {
  static override summary = "Show the authority that signs your sites' certificates, and how to trust it."
  static override description =
    'Each user has one authority, which is made on first use and can sign only local names. sitectl changes no trust store itself.'
  static override examples = ['sitectl certs']

  protected async execute(): Promise<AuthorityDocument> {
    await this.parse(Certs)
    const { ensureAuthority } = await import('../site/certificates/issue.js')
    const { certificate } = await ensureAuthority()
    const document = {
      authority: authorityFiles().certificate,
      fingerprint: certificate.fingerprint256,
      expiresAt: new Date(certificate.validTo).toISOString(),
      names: [...LOCAL_DOMAINS, ...LOCAL_NETWORKS],
    }
    this.invocation.show(authorityLines(document))
    return document
  }
}
