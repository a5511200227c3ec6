x-mariadb-image: &mariadb-image ${MARIADB_IMAGE:-mariadb:11.8.9@sha256:2d2f4095530294735a857cfe22bb101e19b0849b416911c796ec4aa81b164a62}

services:
  mariadb:
    image: *mariadb-image
    command: [--transaction-isolation=READ-COMMITTED] # the level that Drupal recommends
    environment:
      MARIADB_ROOT_PASSWORD_FILE: /run/secrets/db_root_password
    secrets: [db_root_password]
    volumes:
      - database:/var/lib/mysql
    healthcheck:
      test: [CMD, healthcheck.sh, --connect, --innodb_initialized]
      interval: 2s
      timeout: 5s
      retries: 5
      start_period: 120s
      start_interval: 1s # if Compose asks for Docker Engine 25, delete this key here and below

  # Gives Drupal an account for its own schema, so that Drupal never holds the root password.
  database-init:
    image: *mariadb-image
    entrypoint: [bash, /database-init.sh]
    restart: "no"
    secrets: [db_root_password, db_password]
    volumes:
      - ./database-init.sh:/database-init.sh:ro
    tmpfs: [/var/lib/mysql] # otherwise the image's VOLUME leaves an anonymous volume behind
    depends_on:
      mariadb:
        condition: service_healthy

  drupal:
    build:
      context: drupal
      args:
        BASE_IMAGE: ${DRUPAL_IMAGE:-drupal:11.4.11-apache@sha256:34bef756a03ec282f075f12b3cc48ea174a2580d43159b38e147fe4cfeec520e}
    ports:
      - 127.0.0.1:${HTTP_PORT:-8080}:80
    secrets:
      - db_password
      - hash_salt
      - source: admin_password
        target: /root/admin_password # out of the reach of Apache's workers
    volumes:
      - files:/opt/drupal/web/sites/default/files
      - ./modules:/opt/drupal/web/modules/custom:ro
      - ./themes:/opt/drupal/web/themes/custom:ro
    depends_on:
      mariadb:
        condition: service_healthy
      database-init:
        condition: service_completed_successfully
    healthcheck:
      # Exactly 200: without its tables, Drupal redirects to the installer, which curl counts as success.
      test:
        - CMD-SHELL
        - >-
          status=$$(curl -sS --noproxy '*' --max-time 9 -o /dev/null -w '%{http_code}' http://localhost/user/login);
          echo "/user/login answered $$status"; [ "$$status" = 200 ]
      interval: 3s
      timeout: 10s
      retries: 3
      start_period: 300s # the first start installs Drupal
      start_interval: 1s

volumes:
  database:
  files:

secrets:
  db_root_password:
    file: secrets/db_root_password
  db_password:
    file: secrets/db_password
  hash_salt:
    file: secrets/hash_salt
  admin_password:
    file: secrets/admin_password
