import { RoutedCommand } from '../../cli/routed-command.js'

export default class Compose extends RoutedCommand {
  static override summary = "Run any Docker Compose command in the site's folder."
  static override description =
    'Compose gets the same arguments, streams, terminal and signals, and its exit code is returned. Only up, reconcile and clean are different.'
  static override usage = 'compose [--context NAME] COMMAND [ARGUMENT...]'
  static override examples = ['sitectl compose logs -f web', 'sitectl compose exec web sh', 'sitectl compose down']
}
