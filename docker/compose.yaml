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
    # Above FOSTER_TIMEOUT_STOP, so that foster kills first and says why.
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, foster, ctl, ready]
