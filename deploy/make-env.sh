#!/bin/sh
# Usage: make-env.sh HOSTNAME
# Writes .env beside compose.yaml, with new random secrets that only you can read.
set -eu

host=${1:?give the name that the certificate is for, like twin.example.org}
cd "$(dirname "$0")"
if [ -e .env ]; then
  echo ".env exists, and the databases were set up with its secrets; it is left as it is" >&2
  exit 1
fi

lines="PUBLIC_HOST=$host"
for name in POSTGRES_PASSWORD BROKER_PASSWORD INFLUX_PASSWORD INFLUX_TOKEN \
  GRAFANA_PASSWORD GRAFANA_SECRET_KEY; do
  secret=$(openssl rand -hex 24)
  lines="$lines
$name=$secret"
done
umask 077
echo "$lines" > .env
echo "Wrote $PWD/.env" >&2
