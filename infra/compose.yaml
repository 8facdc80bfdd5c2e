# Redis, a worker for all of this host's GPUs, and the KG service. See docs/cluster.md.
name: graphshot

x-graphshot: &graphshot
  image: graphshot
  pull_policy: never
  init: true
  environment:
    GRAPHSHOT_BROKER: redis://:${REDIS_PASSWORD:?set REDIS_PASSWORD to letters and digits}@redis:6379/0
    GRAPHSHOT_STORE: /store/features.zarr
  volumes:
    - ${DATA_DIR:?set DATA_DIR to the folder of datasets}:/data:ro
    - ${STORE_DIR:?set STORE_DIR to a folder that user 1000 can write}:/store
    - cache:/cache
  working_dir: /store
  depends_on:
    redis: {condition: service_healthy}

services:
  redis:  # No published port: only these services reach it.
    image: redis:8-alpine
    user: redis
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set REDIS_PASSWORD to letters and digits}
    command:
      - sh
      - -c
      - echo "requirepass $$REDISCLI_AUTH" | redis-server - --save "" --maxmemory-policy noeviction
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
    init: true
    restart: unless-stopped

  worker:
    <<: *graphshot
    build: {context: .., dockerfile: infra/Dockerfile}  # Only here: two builds of one tag collide.
    command: [worker, --root, /data, --queues, extract]
    restart: unless-stopped
    stop_grace_period: 60s
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu, compute, utility, video]}

  kg:
    <<: *graphshot
    command: [worker, --queues, kg]
    restart: unless-stopped

  cli:  # docker compose run --rm cli extract --root /data/clips
    <<: *graphshot
    profiles: [cli]

volumes:
  cache:
