# Run ./make-env.sh HOSTNAME first. docs/deploying.md has the steps.
name: twin

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

services:
  twin:
    <<: *confined
    build: { context: .., dockerfile: deploy/Dockerfile }
    init: true
    environment:
      TWIN_PUBLIC_URL: https://${PUBLIC_HOST:?run make-env.sh}
      TWIN_TLS_CERT: /etc/twin/tls/cert.pem
      TWIN_TLS_KEY: /etc/twin/tls/key.pem
      TWIN_DATABASE_URL: postgresql://twin:${POSTGRES_PASSWORD:?run make-env.sh}@postgres/twin
      TWIN_BROKER: mqtts://${PUBLIC_HOST:?run make-env.sh}:8883?ca=${BROKER_CA:-}
      TWIN_BROKER_PASSWORD: ${BROKER_PASSWORD:?run make-env.sh}
      TWIN_MOSQUITTO_DIR: /var/lib/twin-mosquitto
      TWIN_INFLUX_URL: http://influxdb:8086
      TWIN_INFLUX_TOKEN: ${INFLUX_TOKEN:?run make-env.sh}
    ports: ["443:8080"]
    volumes:
      - twin:/var/lib/twin
      - mosquitto-access:/var/lib/twin-mosquitto
      - ./tls:/etc/twin/tls:ro
    tmpfs: [/tmp]
    networks: [doors, record, copy]
    stop_grace_period: 45s
    depends_on:
      postgres: { condition: service_healthy }

  mosquitto:
    <<: *confined
    build: mosquitto
    ports: ["8883:8883"]
    volumes:
      - mosquitto:/var/lib/mosquitto
      - mosquitto-access:/var/lib/twin-mosquitto:ro
      - ./tls:/etc/twin/tls:ro
    networks:
      # The runtime reaches it under the name that its certificate has.
      doors: { aliases: ["${PUBLIC_HOST:?run make-env.sh}"] }

  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    # Its log would otherwise quote the rows of a statement that fails.
    command: [postgres, -c, log_error_verbosity=terse, -c, shared_buffers=512MB]
    shm_size: 256mb
    environment:
      POSTGRES_USER: twin
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make-env.sh}
      POSTGRES_INITDB_ARGS: --locale=C --encoding=UTF8 --data-checksums
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [record]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, twin]
      interval: 5s
      retries: 24

  # Version 2, because InfluxDB 3 Core cannot delete an erased athlete.
  influxdb:
    image: influxdb:2.7
    restart: unless-stopped
    environment:
      DOCKER_INFLUXDB_INIT_MODE: setup
      DOCKER_INFLUXDB_INIT_USERNAME: twin
      DOCKER_INFLUXDB_INIT_PASSWORD: ${INFLUX_PASSWORD:?run make-env.sh}
      DOCKER_INFLUXDB_INIT_ORG: twin
      DOCKER_INFLUXDB_INIT_BUCKET: twin
      DOCKER_INFLUXDB_INIT_ADMIN_TOKEN: ${INFLUX_TOKEN:?run make-env.sh}
      INFLUXD_REPORTING_DISABLED: "true"
    volumes: ["influxdb:/var/lib/influxdb2", "influxdb-config:/etc/influxdb2"]
    networks: [copy]

  # It shows every team, so it is for operators, and listens only on this machine.
  grafana:
    image: grafana/grafana:11.6.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run make-env.sh}
      GF_SECURITY_SECRET_KEY: ${GRAFANA_SECRET_KEY:?run make-env.sh}
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_SNAPSHOTS_EXTERNAL_ENABLED: "false"
      INFLUX_TOKEN: ${INFLUX_TOKEN:?run make-env.sh}
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - grafana:/var/lib/grafana
      - ./grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
    networks: [copy, operators]

networks:
  doors:
  operators:
  record: { internal: true }
  copy: { internal: true }

volumes:
  twin:
  mosquitto:
  mosquitto-access:
  postgres:
  influxdb:
  influxdb-config:
  grafana:
