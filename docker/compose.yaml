# Build the foster image first: see Dockerfile.
services:
  web:
    build: nginx
    read_only: true
    cap_drop: [ALL]
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./nginx:/srv:ro"]
    environment:
      FOSTER_CONTROL: /dev/shm/foster
      FOSTER_STOP_WITHIN: 28s
    # Above FOSTER_STOP_WITHIN, so that foster kills first and says why.
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, foster, ctl, ready, main]
      interval: 5s
