import ComposeUp from './compose/up.js'

export default class Up extends ComposeUp {
  static override description = 'Short for a plain compose up.'
  static override examples = ['sitectl up']
  static override strict = true

  override async run(): Promise<void> {
    // Unlike compose up, this hands nothing else on to Compose.
    await this.parse(Up)
    await super.run()
  }
}
