create_definitions:
  - name: default
    description: A tiny site that needs only the busybox image
    init_artifacts:
      - { path: secrets/db_password, value_from: RandomSecret }
      - { path: .env, copy_from: .env.example }
    images:
      - { service: web, build_policy: OnChange }
