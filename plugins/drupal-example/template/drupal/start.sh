#!/bin/sh
# Installs Drupal, if need be, before Apache starts. Any other command runs as it is.
set -eu

if [ "${1:-}" = apache2-foreground ]; then
  # As www-data, so that Apache owns the files that the installer writes. Only root can open the password.
  setpriv --reuid=www-data --regid=www-data --init-groups php /opt/site/install.php </root/admin_password
fi
exec docker-php-entrypoint "$@"
