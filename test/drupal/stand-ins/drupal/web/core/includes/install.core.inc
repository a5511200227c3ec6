<?php

// Leaves the same sign of a finished install as Drupal does. The release "broken" stops halfway.
function install_drupal($loader, array $settings): void {
  $database = stand_in_database();
  $database->exec('CREATE TABLE key_value (collection TEXT, name TEXT, value BLOB)');
  $database->exec('CREATE TABLE notes (text TEXT)');
  if (getenv('DRUPAL_VERSION') === 'broken') {
    throw new RuntimeException('this release stops halfway');
  }
  $account = $settings['forms']['install_configure_form']['account'];
  $save = $database->prepare('INSERT INTO key_value VALUES (?, ?, ?)');
  $save->execute(['users', $account['name'], hash('sha256', $account['pass']['pass1'])]);
  $save->execute(['state', 'install_task', serialize('done')]);
}
