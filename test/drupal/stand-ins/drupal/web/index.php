<?php

// Reports what the site can see. A POST by a known user saves a note in the database and as a file.
require __DIR__ . '/autoload.php';
$database = stand_in_database();
$files = __DIR__ . '/sites/default/files';

if ($_SERVER['REQUEST_METHOD'] === 'POST') {
  $user = $database->prepare("SELECT 1 FROM key_value WHERE collection = 'users' AND name = ? AND value = ?");
  $user->execute([$_POST['name'], hash('sha256', $_POST['pass'])]);
  if (!$user->fetch()) {
    http_response_code(403);
    exit;
  }
  $database->prepare('INSERT INTO notes VALUES (?)')->execute([$_POST['note']]);
  touch("$files/" . basename($_POST['note']));
}

$column = fn(string $query) => $database->query($query)->fetchAll(PDO::FETCH_COLUMN);
$names = fn(string $pattern) => array_map('basename', glob($pattern));
header('Content-Type: application/json');
echo json_encode([
  'release' => getenv('DRUPAL_VERSION'),
  'notes' => $column('SELECT text FROM notes'),
  'schemas' => $column('SHOW DATABASES'),
  'tables' => $column('SHOW TABLES'),
  'files' => $names("$files/*"),
  'extensions' => [...$names(__DIR__ . '/modules/custom/*/*.info.yml'), ...$names(__DIR__ . '/themes/custom/*/*.info.yml')],
  'secrets' => array_map('basename', array_values(array_filter([...glob('/run/secrets/*'), '/root/admin_password'], 'is_readable'))),
  'uploadLimit' => ini_get('upload_max_filesize'),
]);
