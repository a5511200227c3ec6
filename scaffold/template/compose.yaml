services:
  web:
    build:
      context: app
      args:
        BASE_IMAGE: busybox:latest
    init: true
    ports: ["127.0.0.1:${HTTP_PORT:-8000}:8080"]
    secrets: [admin_password]
    volumes: [data:/data]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8080/"]
      interval: 1s
      retries: 30

volumes:
  data:

secrets:
  admin_password:
    file: secrets/admin_password
