# Build the foster image first: `docker build -t foster .` in the repository's root.
services:
  web:
    build: nginx
    read_only: true
    cap_drop: [ALL]
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./nginx:/srv:ro"]
    environment:
      FOSTER_CONTROL: /dev/shm/foster
      # Just below stop_grace_period, so that foster kills first and says why.
      FOSTER_STOP_WITHIN: 28s
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, foster, ctl, ready, main]
      interval: 5s
