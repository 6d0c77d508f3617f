# PostgreSQL, two replicas, and Caddy for TLS. Set DOMAIN and POSTGRES_PASSWORD; see docs/team.md.
name: afterword

x-afterword: &afterword
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    AFTERWORD_SERVER_DATABASE_URL: postgresql://afterword@database/afterword
    AFTERWORD_SERVER_PUBLIC_URL: https://${DOMAIN:?set DOMAIN to the server's public name}
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    # No replica publishes a port, so whoever reaches one is the proxy.
    FORWARDED_ALLOW_IPS: "*"
  volumes:
    - server:/data

services:
  database:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    shm_size: 1gb
    environment:
      POSTGRES_USER: afterword
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=afterword]
      interval: 5s
      retries: 20

  init:
    <<: *afterword
    command: [server, init]
    depends_on:
      database:
        condition: service_healthy

  server:
    <<: *afterword
    restart: unless-stopped
    deploy:
      replicas: 2
    depends_on:
      init:
        condition: service_completed_successfully

  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      DOMAIN: ${DOMAIN}
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on: [server]

volumes:
  certificates:
  database:
  server:
