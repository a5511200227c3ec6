name: drupal-example
description: Drupal 11 and MariaDB, for local development
create_definitions:
  - name: default
    default: true
    description: Drupal's standard profile, installed on the first start
    template: ./template
    init_artifacts:
      - { path: .env, copy_from: .env.example }
      - { path: secrets/db_root_password, value_from: RandomSecret }
      - { path: secrets/db_password, value_from: RandomSecret }
      - { path: secrets/hash_salt, value_from: RandomSecret }
      - { path: secrets/admin_password, value_from: RandomSecret }
    init_volumes:
      - name: database
      - name: files
    images:
      - service: drupal
        build_policy: OnChange # follows edits in drupal/
    ready_message: Log in at /user/login as admin. The first password is in secrets/admin_password.
    commands:
      db:
        description: Open Drupal's database, or run the SQL on stdin
        service: mariadb
        # The password stays out of the argument list, which every user of the host can read.
        exec: MYSQL_PWD=$(cat /run/secrets/db_root_password) exec mariadb --user=root --database=drupal
    # No init, build or up commands are needed: sitectl writes the artifacts, builds the image, starts the stack and
    # waits, with a time limit, until it is healthy.
