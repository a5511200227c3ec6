#!/bin/bash
# Creates Drupal's schema and account. Runs on every start, so a new db_password takes effect.
# No password appears in an argument list or an error message.
set -euo pipefail

password=$(</run/secrets/db_password)
if [[ ! $password =~ ^[A-Za-z0-9_-]+$ ]]; then
  echo 'secrets/db_password may hold only letters, digits, - and _, on one line with no carriage return.' >&2
  exit 1
fi

as_root() {
  MYSQL_PWD=$(</run/secrets/db_root_password) mariadb --host=mariadb --user=root --skip-print-query-on-error
}

if ! as_root <<<'DO 1'; then
  echo 'Could not log in to MariaDB as root. It keeps the password that it first started with:' >&2
  echo 'restore secrets/db_root_password, or delete the site with `sitectl up --reset-init`.' >&2
  exit 1
fi

as_root <<SQL
CREATE DATABASE IF NOT EXISTS drupal CHARACTER SET utf8mb4;
CREATE USER IF NOT EXISTS drupal@'%' IDENTIFIED BY '$password';
ALTER USER drupal@'%' IDENTIFIED BY '$password';
GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, INDEX, ALTER, CREATE TEMPORARY TABLES, LOCK TABLES
  ON drupal.* TO drupal@'%';
SQL
