import Reconcile from './compose/reconcile.js'

/** The entry point runs the everyday forms itself, before oclif loads. */
export default class Up extends Reconcile {
  static override summary = 'Start the site, or some of its services, doing just what is missing.'
  static override description =
    'Generates missing secrets, builds stale images, starts the services and waits until they are healthy.'
  static override examples = [
    'sitectl up',
    'sitectl up web --build',
    'sitectl up --profile tools',
    'sitectl up --dry-run',
  ]
}
