<?php

function stand_in_database(): PDO {
  require __DIR__ . '/sites/default/settings.php';
  ['host' => $host, 'database' => $name, 'username' => $user, 'password' => $password] = $databases['default']['default'];
  return new PDO("mysql:host=$host;dbname=$name", $user, $password);
}
