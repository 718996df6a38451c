# Debian's Mosquitto, the build that the tests run, as the same user as the runtime.
FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends mosquitto \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 -g 10001 -m 700 /var/lib/mosquitto /var/lib/twin-mosquitto
COPY mosquitto.conf run.sh /etc/twin/
USER 10001:10001
EXPOSE 8883
CMD ["sh", "/etc/twin/run.sh", "/var/lib/twin-mosquitto", "/etc/twin/mosquitto.conf"]
