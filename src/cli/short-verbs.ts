/** What the help says of each of `SHORT_VERBS`. The build lists them in oclif's manifest, so they need no file each. */
export const VERB_SUMMARIES: Record<string, string> = {
  build: "Build the services' images.",
  down: 'Stop the site and remove its containers. The data stays.',
  exec: 'Run a command in a running service.',
  logs: "Show the services' output.",
  ps: "List the site's containers.",
  pull: "Pull the services' images.",
  restart: 'Restart services.',
  run: 'Run a command in a new container of a service.',
  start: 'Start stopped containers as they are.',
  stop: 'Stop the site.',
}
