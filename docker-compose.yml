# Postgres and both Redis roles for development, on loopback only. After `docker compose up --wait`:
#   DATABASE_URL=postgres://hotshelf:hotshelf@127.0.0.1:5432/hotshelf
#   REDIS_URL=redis://127.0.0.1:6379
#   REDIS_CACHE_URL=redis://127.0.0.1:6380
# To run the service too, put ADMIN_API_KEY in .env, then: docker compose --profile service up --build --wait

x-redis: &redis
  image: redis:8-alpine
  environment:
    REDISCLI_AUTH: ${REDIS_PASSWORD:-}
  healthcheck:
    test: [CMD-SHELL, redis-cli ping | grep -q PONG]
    interval: 2s
    timeout: 2s
    retries: 30

services:
  service:
    profiles: [service]
    build: .
    env_file: [{ path: .env, required: false }]
    environment:
      HOST: 0.0.0.0
      PORT: 3000
      ADMIN_API_KEY: ${ADMIN_API_KEY:-}
      DATABASE_URL: postgres://hotshelf:${POSTGRES_PASSWORD:-hotshelf}@postgres/hotshelf
      REDIS_URL: redis://:${REDIS_PASSWORD:-}@redis-state
      REDIS_CACHE_URL: redis://:${REDIS_PASSWORD:-}@redis-cache
    ports: ['127.0.0.1:${PORT:-3000}:3000']
    read_only: true
    # Longer than the service's own deadline for draining.
    stop_grace_period: 30s
    depends_on:
      postgres: { condition: service_healthy }
      redis-state: { condition: service_healthy }
      redis-cache: { condition: service_healthy }

  postgres:
    image: postgres:18
    # The test suite runs many services at once.
    command: postgres -c max_connections=400
    environment:
      POSTGRES_USER: hotshelf
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-hotshelf}
    ports: ['127.0.0.1:${POSTGRES_PORT:-5432}:5432']
    volumes: ['postgres:/var/lib/postgresql']
    shm_size: 256mb
    healthcheck:
      # Over TCP: while the image sets a database up, a temporary server answers on the Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hotshelf]
      interval: 2s
      timeout: 2s
      retries: 30

  # Limits, locks, queues and indexes: nothing may be evicted, and everything is written to disk.
  redis-state:
    <<: *redis
    command: redis-server --maxmemory-policy noeviction --appendonly yes --requirepass "${REDIS_PASSWORD:-}"
    ports: ['127.0.0.1:${REDIS_PORT:-6379}:6379']
    volumes: ['redis-state:/data']

  # Cached values: any of them can be loaded again.
  redis-cache:
    <<: *redis
    command: redis-server --maxmemory 256mb --maxmemory-policy allkeys-lru --save "" --requirepass "${REDIS_PASSWORD:-}"
    ports: ['127.0.0.1:${REDIS_CACHE_PORT:-6380}:6379']

volumes:
  postgres:
  redis-state:
