# export REDIS_PASSWORD=$(openssl rand -hex 24)
# docker compose -f docker/compose.yaml up --scale worker=4    add --profile gpu before "up" for a GPU worker
name: greedyq

x-redis-url: &redis-url
  GREEDYQ_REDIS_URL: redis://:${REDIS_PASSWORD:?set REDIS_PASSWORD to letters and digits}@redis:6379

x-service: &service
  build: &build
    context: ..
    dockerfile: docker/Dockerfile
    target: cpu
    args: {EXTRAS: "${GREEDYQ_EXTRAS:-}"}
  environment: *redis-url
  depends_on:
    redis: {condition: service_healthy}
  init: true
  read_only: true
  tmpfs: [/tmp]
  restart: unless-stopped
  stop_grace_period: 2m # time to finish the running job; another worker reruns a job that takes longer

services:
  redis:
    image: redis:7.2.17-alpine
    command: [
      redis-server, --requirepass, "${REDIS_PASSWORD}", --maxmemory, "${GREEDYQ_MAX_MEMORY_BYTES:-2147483648}",
      --appendonly, "yes", --appendfsync, always, --save, "",
    ]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes: [redis:/data]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  api:
    <<: *service
    # Without API keys, the API may run only while it is published on loopback, or if GREEDYQ_KEYLESS is "anywhere".
    command: serve --keyless anywhere ${GREEDYQ_PUBLISH:+--keyless ${GREEDYQ_KEYLESS:-loopback}}
    environment:
      <<: *redis-url
      GREEDYQ_WORKERS: "0"
      GREEDYQ_API_KEYS: ${GREEDYQ_API_KEYS:-}
      GREEDYQ_KEY_ROTATIONS: ${GREEDYQ_KEY_ROTATIONS:-}
      GREEDYQ_ROOT_PATH: ${GREEDYQ_ROOT_PATH:-}
      GREEDYQ_MAX_WAIT_SECONDS: ${GREEDYQ_MAX_WAIT_SECONDS:-}
      GREEDYQ_CORS_ORIGINS: ${GREEDYQ_CORS_ORIGINS:-}
      GREEDYQ_ALLOWED_HOSTS: api,${GREEDYQ_ALLOWED_HOSTS:-}
    ports: ["${GREEDYQ_PUBLISH:-127.0.0.1:8000}:8000"]

  worker:
    <<: *service
    command: [worker]

  gpu-worker:
    <<: *service
    profiles: [gpu]
    build: {<<: *build, target: cuda}
    tmpfs: ["/tmp:exec"] # Triton loads a library that it compiles there
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

volumes:
  redis:
