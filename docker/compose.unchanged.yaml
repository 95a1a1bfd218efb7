# foster as the init of an image that does not have it. The image's own
# entrypoint and command run as before.
# Build the binary first: `docker build --output out .` in the repository's root.
services:
  web:
    image: nginx:stable
    init: true
    volumes:
      # This is where Docker looks for the init.
      - ../out/foster:/sbin/docker-init:ro
    environment:
      FOSTER_STOP_WITHIN: 8s
