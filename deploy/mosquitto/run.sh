#!/bin/sh
# Usage: run.sh ACCESS_DIR CONF
# Runs Mosquitto, and has it reload whenever the runtime rewrites the access files. On a reload
# Mosquitto closes the connections of users who are gone, which is how a revocation takes hold.
set -eu

state() { cksum "$1/passwords" "$1/acl"; }

until [ -e "$1/passwords" ]; do sleep 0.5; done
loaded=$(state "$1")

# $$ is Mosquitto's id after the exec, so it gets signals itself, and this loop ends with it.
(
  sleep 1  # a SIGHUP would end it before it has set up its handler
  while kill -0 $$ 2>/dev/null; do
    if now=$(state "$1") && [ "$now" != "$loaded" ]; then
      loaded=$now
      kill -HUP $$
    fi
    sleep 0.5
  done
) &

exec mosquitto -c "$2"
