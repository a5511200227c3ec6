definition: shop
create_definitions:
  - name: shop
    default: true
    description: Every key of the format
    template: ./template
    docker_compose_repo: ../shop.git
    docker_compose_branch: main
    init_artifacts:
      - { path: certs/ }
      - { path: uid, value_from: HostUID }
      - { path: secrets/password, value_from: RandomSecret }
      - { path: .env, copy_from: .env.example }
    init_volumes: [{ name: data }]
    images:
      - { service: a, image: "a:local", build_policy: OnChange, inputs: ["src/**"] }
      - { service: b, build_policy: IfNotPresent }
      - { service: c, build_policy: Always }
      - { service: d, build_policy: Never }
    docker_compose_init: [./init, [touch, done]]
    docker_compose_build: [docker compose build]
    docker_compose_up: [docker compose up -d]
    one_shots: [seed]
