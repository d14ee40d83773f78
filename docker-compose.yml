# A lab on one host. docs/how-to/use-docker.md says how to write .env, which holds its secrets.
name: benchfleet

x-service: &service
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local  # it rotates

# The checks run on the host that is being measured, so none of them starts Python.
x-check: &check
  interval: 10s
  timeout: 5s
  retries: 3
  start_period: 2m

x-broker: &broker redis://:${REDIS_PASSWORD:?write it in .env, as docs/how-to/use-docker.md shows}@redis:6379/0
x-worker-token: &worker-token ${BENCHFLEET_WORKER_TOKEN:?write it in .env, as docs/how-to/use-docker.md shows}
x-database-password: &database-password ${POSTGRES_PASSWORD:?write it in .env, as docs/how-to/use-docker.md shows}

x-worker: &worker
  <<: *service
  stop_grace_period: 60s  # to end its agents and hand their jobs back
  hostname: ${LAB_HOST_NAME:-docker}
  environment:
    BENCHFLEET_URL: http://coordinator:8000
    BENCHFLEET_TOKEN: *worker-token
    BENCHFLEET_BROKER_URL: *broker
    BENCHFLEET_BUILDS_GB: ${BENCHFLEET_BUILDS_GB:-}
    BENCHFLEET_MAVEN_URL: ${BENCHFLEET_MAVEN_URL:-}
    BENCHFLEET_LLAMACPP_URL: ${BENCHFLEET_LLAMACPP_URL:-}
    BENCHFLEET_NCNN_URL: ${BENCHFLEET_NCNN_URL:-}
    BENCHFLEET_LITERT_URL: ${BENCHFLEET_LITERT_URL:-}
    NPM_CONFIG_REGISTRY: ${NPM_CONFIG_REGISTRY:-}
  depends_on:
    coordinator: {condition: service_healthy}
    redis: {condition: service_healthy}
  healthcheck:
    <<: *check
    test: [CMD-SHELL, 'test -n "$$(find "$$BENCHFLEET_HOME/worker-alive" -mmin -1)"']

services:
  postgres:
    <<: *service
    image: postgres:18
    user: postgres
    shm_size: 256m
    environment:
      POSTGRES_USER: benchfleet
      POSTGRES_DB: benchfleet
      POSTGRES_PASSWORD: *database-password
    networks: [database]
    volumes:
      - postgres:/var/lib/postgresql  # since 18, the data is not in its `data` folder
    healthcheck:
      <<: *check
      # Over TCP, because the image's first start runs a short-lived server on the Unix socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, benchfleet]

  redis:
    <<: *service
    image: redis:8
    user: redis
    # In a file, because the host's `ps` would show a password on the command line.
    command: [redis-server, /etc/redis.conf]
    configs:
      - {source: redis, target: /etc/redis.conf}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    ports:
      - ${LAB_REDIS_ADDRESS:-127.0.0.1}:${LAB_REDIS_PORT:-6379}:6379
    volumes:
      - redis:/data
    healthcheck:
      <<: *check
      test: [CMD-SHELL, redis-cli -p 6379 ping | grep -qx PONG]

  coordinator:
    <<: *service
    build: {context: ., target: lab}
    command: [benchfleet, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      BENCHFLEET_DATABASE_URL: postgresql+psycopg://benchfleet@postgres:5432/benchfleet
      PGPASSWORD: *database-password
      BENCHFLEET_BROKER_URL: *broker
      BENCHFLEET_WORKER_TOKEN: *worker-token
      BENCHFLEET_NOTIFY_URLS: ${BENCHFLEET_NOTIFY_URLS:-}
      BENCHFLEET_PUBLIC_URL: ${BENCHFLEET_PUBLIC_URL:-}
      BENCHFLEET_REPOSITORY_URL: ${BENCHFLEET_REPOSITORY_URL:-}
      BENCHFLEET_ANONYMOUS_READ: ${BENCHFLEET_ANONYMOUS_READ:-}
      BENCHFLEET_HEALTH_INTERVAL_HOURS: ${BENCHFLEET_HEALTH_INTERVAL_HOURS:-}
      BENCHFLEET_KEEP_ARTIFACTS_DAYS: ${BENCHFLEET_KEEP_ARTIFACTS_DAYS:-}
      BENCHFLEET_KEEP_LOGS_DAYS: ${BENCHFLEET_KEEP_LOGS_DAYS:-}
      BENCHFLEET_FETCH_ALLOW: ${BENCHFLEET_FETCH_ALLOW:-}
      BENCHFLEET_MODEL_FOLDERS: ${BENCHFLEET_MODEL_FOLDERS:-}
      BENCHFLEET_MAX_STORED_GB: ${BENCHFLEET_MAX_STORED_GB:-}
      BENCHFLEET_MAX_QUEUED_JOBS: ${BENCHFLEET_MAX_QUEUED_JOBS:-}
      BENCHFLEET_MAX_UPLOAD_GB: ${BENCHFLEET_MAX_UPLOAD_GB:-}
      BENCHFLEET_LEASE_S: ${BENCHFLEET_LEASE_S:-}
      BENCHFLEET_HF_REPOSITORIES: ${BENCHFLEET_HF_REPOSITORIES:-}
      HF_TOKEN: ${HF_TOKEN:-}
      HF_ENDPOINT:  # passed only if set, since an empty one would be taken as an address
    networks: [default, database]
    ports:
      - ${LAB_ADDRESS:-127.0.0.1}:${LAB_PORT:-8000}:8000
    volumes:
      - coordinator:/var/lib/benchfleet
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      <<: *check
      test: [CMD, curl, -fsS, --noproxy, "*", "http://127.0.0.1:8000/healthz"]

  worker:
    <<: *worker
    build: {context: ., target: lab}
    command: [benchfleet, worker, --name, "${LAB_HOST_NAME:-docker}", --config, /etc/worker.yaml]
    configs:
      - {source: worker, target: /etc/worker.yaml}
    volumes:
      - worker:/var/lib/benchfleet

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build:
      context: .
      target: gpu
      args:
        # The `tensorrt` backend needs tensorrt-cu13-libs==10.* here.
        GPU_PACKAGES: ${LAB_GPU_PACKAGES:-}
    command: [benchfleet, worker, --name, "${LAB_HOST_NAME:-docker}-nvidia", --config, /etc/worker.yaml]
    configs:
      - {source: gpu-worker, target: /etc/worker.yaml}
    volumes:
      - gpu-worker:/var/lib/benchfleet
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}

  phone-worker:
    <<: *worker
    profiles: [phone]
    build: {context: ., target: phone}
    command: [benchfleet, worker, --name, "${LAB_HOST_NAME:-docker}-usb", --config, /etc/worker.yaml]
    configs:
      - {source: phone-worker, target: /etc/worker.yaml}
    group_add: ["${LAB_USB_GROUP:-46}"]
    # With `devices`, a phone plugged in later would stay unseen. 189 is the major number of USB devices.
    device_cgroup_rules: ["c 189:* rw"]
    volumes:
      - /dev/bus/usb:/dev/bus/usb
      - phone-worker:/var/lib/benchfleet
      - adb-keys:/home/benchfleet/.android

configs:
  redis:
    content: |
      requirepass "${REDIS_PASSWORD}"
      appendonly yes
      save ""
  # One kind of device each, or all three would list the host's CPU. docs/reference/workers.md has the other keys.
  worker:
    content: |
      kinds: [cpu]
  gpu-worker:
    content: |
      kinds: [gpu]
  phone-worker:
    content: |
      kinds: [android]

networks:
  database:
    internal: true

volumes:
  postgres:
  redis:
  coordinator:
  worker:
  gpu-worker:
  phone-worker:
  adb-keys:
