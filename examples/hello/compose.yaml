name: sitectl-hello

services:
  # Stands in for a database: it keeps its data in a volume and takes a moment to be ready.
  db:
    image: busybox
    init: true
    command: [httpd, -f, -p, "5000", -h, /data]
    volumes: [data:/data]
    healthcheck:
      test: [CMD, nc, 127.0.0.1, "5000", -e, "true"]
      interval: 1s

  # A one-shot: it waits for a healthy database, and the web service waits for it.
  migrate:
    image: busybox
    command: [sh, -c, "test -s /run/secrets/db_password && { test -e /data/born || date > /data/born; }"]
    secrets: [db_password]
    volumes: [data:/data]
    depends_on:
      db: { condition: service_healthy }

  web:
    build: web
    init: true
    environment:
      GREETING: ${GREETING:?}
    ports: ["127.0.0.1:${HELLO_PORT:-8765}:8080"]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8080/"]
      interval: 1s
    depends_on:
      migrate: { condition: service_completed_successfully }

volumes:
  data:

secrets:
  db_password:
    file: secrets/db_password
