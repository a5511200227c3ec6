import { Flags } from '@oclif/core'
import { noSnapshotFlag } from '../../cli/flags.js'
import { RoutedCommand } from '../../cli/routed-command.js'

export default class Up extends RoutedCommand {
  static override summary = 'Start the site, doing just what is missing.'
  static override description =
    'Generates missing secrets, builds stale images, starts the services and waits until they are healthy. With any other flag or a service name, the arguments go to Compose and none of that happens.'
  static override examples = ['sitectl compose up', 'sitectl compose up --profile tools -d']
  static override enableJsonFlag = true
  static override flags = {
    detach: Flags.boolean({ char: 'd', description: 'Accepted; a plain up always detaches.' }),
    'remove-orphans': Flags.boolean({
      description: 'Remove every container whose service is gone, also one that holds data.',
    }),
    'no-snapshot': noSnapshotFlag,
    'no-build': Flags.boolean({
      description: 'Keep Compose from building during the up step. The build step still runs.',
    }),
  }
}
