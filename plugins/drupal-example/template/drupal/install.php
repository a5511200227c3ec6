<?php

/**
 * @file
 * Installs Drupal into an empty database. The admin password comes on standard input.
 */

// This table exists only while an install is under way. It tells the remains of an interrupted
// install, which can go, from somebody's data, which must stay.
const UNFINISHED = 'unfinished_install';

chdir('/opt/drupal/web');

try {
  $database = site_database();
  $tables = $database->query('SHOW TABLES')->fetchAll(PDO::FETCH_COLUMN);

  if (site_is_installed($database, $tables)) {
    echo "Drupal is already installed.\n";
  }
  else {
    site_prepare_database($database, $tables);
    site_install(trim(stream_get_contents(STDIN)));
    echo "Drupal is installed.\n";
  }
  $database->exec('DROP TABLE IF EXISTS ' . UNFINISHED);
}
catch (Throwable $error) {
  // No stack trace: its arguments could hold a password.
  fwrite(STDERR, 'Could not install Drupal: ' . strip_tags($error->getMessage()) . "\n");
  exit(1);
}

function site_database(): PDO {
  // What Drupal itself gives to settings.php.
  $app_root = getcwd();
  $site_path = 'sites/default';
  require "$site_path/settings.php";
  $account = $databases['default']['default'];
  return new PDO("mysql:host={$account['host']};dbname={$account['database']}", $account['username'], $account['password']);
}

function site_is_installed(PDO $database, array $tables): bool {
  $query = "SELECT value FROM key_value WHERE collection = 'state' AND name = 'install_task'";
  return in_array('key_value', $tables, TRUE) && $database->query($query)->fetchColumn() === serialize('done');
}

function site_prepare_database(PDO $database, array $tables): void {
  if (!$tables) {
    $database->exec('CREATE TABLE ' . UNFINISHED . ' (id INT PRIMARY KEY)');
    return;
  }
  if (!in_array(UNFINISHED, $tables, TRUE)) {
    throw new RuntimeException(
      'the database holds tables, but no installed site. They are untouched. ' .
      'Restore a whole backup, or delete them with `sitectl up --reset-init`.'
    );
  }
  echo "The last install did not finish. Starting it again.\n";
  foreach (array_diff($tables, [UNFINISHED]) as $table) {
    $database->exec("DROP TABLE `$table`");
  }
}

function site_install(string $password): void {
  $loader = require 'autoload.php';
  define('MAINTENANCE_MODE', 'install');
  require 'core/includes/install.core.inc';
  install_drupal($loader, [
    'site_path' => 'sites/default',
    'parameters' => ['profile' => 'standard', 'langcode' => 'en'],
    'forms' => [
      'install_configure_form' => [
        'site_name' => 'Example site',
        'site_mail' => 'site@example.com',
        'account' => [
          'name' => 'admin',
          'mail' => 'admin@example.com',
          'pass' => ['pass1' => $password, 'pass2' => $password],
        ],
        // The form takes FALSE for a ticked box; only NULL leaves it empty.
        'enable_update_status_module' => NULL,
        'enable_update_status_emails' => NULL,
      ],
    ],
  ]);
}
