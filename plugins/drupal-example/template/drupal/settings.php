<?php

$databases['default']['default'] = [
  'driver' => 'mysql',
  'host' => 'mariadb',
  'database' => 'drupal',
  'username' => 'drupal',
  'password' => trim(file_get_contents('/run/secrets/db_password')),
];
$settings['hash_salt'] = trim(file_get_contents('/run/secrets/hash_salt'));
$settings['config_sync_directory'] = '/opt/drupal/config/sync';

// Keep localhost: the healthcheck uses it.
$settings['trusted_host_patterns'] = ['^localhost$', '^127\.0\.0\.1$'];

// A local site should not call drupal.org unasked, and the healthcheck's page views would set off
// cron, which does. Remove both lines for a site that others can reach.
$config['automated_cron.settings']['interval'] = 0;
$config['system.advisories']['enabled'] = FALSE;
