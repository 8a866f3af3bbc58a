# Put GOLDEN_SECRET_KEY and POSTGRES_PASSWORD in .env, then: docker compose up -d
# See docs/self-hosting.md.
name: golden

x-golden: &golden
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  volumes:
    - data:/data
  # Every setting in .env reaches every process. Those with a fixed value below describe the containers, and win.
  env_file:
    - path: .env
      required: false
  environment:
    GOLDEN_DATA_DIR: /data
    GOLDEN_HOST: 0.0.0.0
    GOLDEN_PORT: 8000
    GOLDEN_SECRET_KEY: ${GOLDEN_SECRET_KEY:?set it in .env, for example to the output of openssl rand -hex 32}
    DATABASE_URL: postgres://golden:${POSTGRES_PASSWORD:?set it in .env, using letters and digits}@db:5432/golden
    REDIS_URL: redis://redis:6379/0
    GOLDEN_URL: ${GOLDEN_URL:-http://localhost:8000}
    GOLDEN_TOOLS_HOST: 0.0.0.0
    GOLDEN_TOOLS_PORTS: ${GOLDEN_TOOLS_PORTS:-8200-8215}
    GOLDEN_TOOLS_URL: http://${GOLDEN_TOOLS_HOSTNAME:-localhost}:{port}
    GOLDEN_EMAIL_URL: ${GOLDEN_EMAIL_URL:-}
    GOLDEN_EMAIL_FROM: ${GOLDEN_EMAIL_FROM:-}
    GOLDEN_OIDC_ISSUER: ${GOLDEN_OIDC_ISSUER:-}
    GOLDEN_OIDC_CLIENT_ID: ${GOLDEN_OIDC_CLIENT_ID:-}
    GOLDEN_OIDC_CLIENT_SECRET: ${GOLDEN_OIDC_CLIENT_SECRET:-}
    GOLDEN_RATE_LIMIT: ${GOLDEN_RATE_LIMIT:-}
    GOLDEN_CA_FILE: ${GOLDEN_CA_FILE:-}
    HTTPS_PROXY: ${HTTPS_PROXY:-}
    HTTP_PROXY: ${HTTP_PROXY:-}
    NO_PROXY: host.docker.internal,${NO_PROXY:-}
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

x-check: &check
  interval: 30s
  timeout: 15s
  start_period: 60s

services:
  migrate:
    <<: *golden
    command: [goldenapp, migrate]
    restart: "no"
    depends_on:
      db:
        condition: service_healthy

  web:
    <<: *golden
    command: [goldenapp, serve]
    ports:
      - ${GOLDEN_LISTEN:-127.0.0.1}:${GOLDEN_PORT:-8000}:8000
    healthcheck:
      <<: *check
      test: [CMD, goldenapp, health, web]

  worker:
    <<: *golden
    command: [goldenapp, worker]
    # Agents call back on these ports for their fixtures.
    ports:
      - ${GOLDEN_TOOLS_LISTEN:-127.0.0.1}:${GOLDEN_TOOLS_PORTS:-8200-8215}:${GOLDEN_TOOLS_PORTS:-8200-8215}
    extra_hosts:
      - host.docker.internal:host-gateway
    healthcheck:
      <<: *check
      test: [CMD, goldenapp, health, worker]

  beat:
    <<: *golden
    command: [goldenapp, beat]
    healthcheck:
      <<: *check
      test: [CMD, goldenapp, health, beat]

  db:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: golden
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, using letters and digits}
    volumes:
      - db:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=golden]
      interval: 5s
      retries: 12

  # Redis only wakes workers, so it keeps nothing on disk.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --maxmemory-policy, noeviction, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      retries: 12

volumes:
  data:
  db:
