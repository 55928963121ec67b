name: clinrank

x-clinrank: &clinrank
  build: .
  env_file:
    - path: .env
      required: false
  environment:
    CLINRANK_DATABASE_URL: ${CLINRANK_DATABASE_URL:-postgresql://clinrank:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/clinrank}
    CLINRANK_BROKER_URL: ${CLINRANK_BROKER_URL:-redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0}
  volumes:
    - data:/data
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 20s
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

services:
  migrate:
    <<: *clinrank
    command: [clinrank, migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  api:
    <<: *clinrank
    command: [clinrank, serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      # http.client, unlike urllib, does not go through http_proxy.
      test:
        - CMD
        - python
        - -c
        - |
          from http.client import HTTPConnection
          api = HTTPConnection("127.0.0.1:8000")
          api.request("GET", "/readyz")
          assert api.getresponse().status == 200
      interval: 10s
      start_period: 60s

  # One worker uses every core of its machine.
  worker:
    <<: *clinrank
    command: [clinrank, worker]
    healthcheck:
      test: [CMD, clinrank, check]
      interval: 30s
      start_period: 60s

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: clinrank
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, clinrank]
      interval: 5s
      start_period: 30s

  # It carries only job ids, which the database also has, so it keeps nothing on disk.
  redis:
    image: redis:7
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s

volumes:
  data:
  postgres:
