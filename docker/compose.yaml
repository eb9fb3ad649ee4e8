# export REDIS_PASSWORD=$(openssl rand -hex 24)
# docker compose -f docker/compose.yaml up --scale worker=4    add --profile gpu before "up" for a GPU worker
name: greedyq

x-redis-url: &redis-url
  GREEDYQ_REDIS_URL: redis://:${REDIS_PASSWORD:?set REDIS_PASSWORD to letters and digits}@redis:6379

x-service: &service
  build: {context: .., dockerfile: docker/Dockerfile, target: cpu}
  environment: *redis-url
  depends_on:
    redis: {condition: service_healthy}
  init: true
  restart: unless-stopped
  stop_grace_period: 2m # time to finish the running job; another worker reruns a job that takes longer

services:
  redis:
    image: redis:7.2.7-alpine
    command: [redis-server, --requirepass, "${REDIS_PASSWORD}", --appendonly, "yes", --appendfsync, always, --save, ""]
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
    environment:
      <<: *redis-url
      GREEDYQ_WORKERS: "0"
      GREEDYQ_API_KEYS: ${GREEDYQ_API_KEYS:-}
    ports: ["${GREEDYQ_PUBLISH:-127.0.0.1:8000}:8000"]

  worker:
    <<: *service
    command: [worker]

  gpu-worker:
    <<: *service
    profiles: [gpu]
    build: {context: .., dockerfile: docker/Dockerfile, target: cuda}
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

volumes:
  redis:
