# Two replicas on PostgreSQL, behind nginx. docs/deployment.md has the steps.
name: lexpact

x-replica: &replica
  image: lexpact:0.5.0
  environment:
    LEXPACT_STORE: postgresql://lexpact@store/lexpact
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD, for example in .env}
    LEXPACT_KEYS: /keys/keys.toml
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  restart: unless-stopped
  stop_grace_period: 60s
  volumes: [./keys:/keys:ro] # the folder, so that a replaced file is seen
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9090/readyz')"]
    interval: 5s
    start_period: 120s
  depends_on:
    store: { condition: service_healthy }

services:
  proxy:
    image: nginxinc/nginx-unprivileged:1.28-alpine
    command: [nginx, -p, /tmp, -e, stderr, -c, /etc/lexpact/nginx.conf]
    ports: ["127.0.0.1:50051:50051"] # it has no TLS
    read_only: true
    tmpfs: [/tmp]
    restart: unless-stopped
    sysctls: # a replica that vanishes mid-call is noticed in 10 s
      net.ipv4.tcp_keepalive_time: 4
      net.ipv4.tcp_keepalive_intvl: 2
      net.ipv4.tcp_keepalive_probes: 3
    volumes:
      - ../helm/lexpact/files/nginx.conf:/etc/lexpact/nginx.conf:ro
      - ./replicas.conf:/etc/lexpact/replicas.conf:ro
      - ./listen.conf:/etc/lexpact/listen.conf:ro
    depends_on:
      server: { condition: service_healthy }

  # nginx hashes names, not addresses, so each replica is a service with a line in replicas.conf.
  server:
    <<: *replica
    build: { context: ../.., dockerfile: deploy/Dockerfile }
  server-2:
    <<: *replica
    pull_policy: never # the first one builds the image

  store:
    image: postgres:17
    environment:
      POSTGRES_USER: lexpact
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD, for example in .env}
    restart: unless-stopped
    volumes: [store:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, lexpact]
      interval: 5s

volumes:
  store:
