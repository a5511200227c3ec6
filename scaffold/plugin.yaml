name: "plugin-name"
description: A small web site
create_definitions:
  - name: default
    description: One web service with a volume and a generated password
    template: ./template
    # Written before the first start, and deleted by `sitectl compose clean`.
    init_artifacts:
      - { path: .env, copy_from: .env.example }
      - { path: secrets/admin_password, value_from: RandomSecret }
    # Their absence means that the site has not been set up yet.
    init_volumes:
      - name: data
    images:
      - { service: web, build_policy: OnChange }
    # Each becomes a command of the site: `sitectl page`.
    commands:
      page: { service: web, exec: [cat, /data/index.html], description: Print the front page }
