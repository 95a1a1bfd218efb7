# The foster image, from binaries that are already built. The Dockerfile in the
# repository's root makes the same image from the source. In the root:
#
#   ./dev release
#   docker build -f docker/Dockerfile -t foster dist
#
# For Arm, add --platform linux/arm64 --build-arg ARCH=aarch64.
FROM scratch
ARG ARCH=x86_64
COPY foster-${ARCH} /foster
COPY NOTICES *.cdx.json /
LABEL org.opencontainers.image.title=foster \
      org.opencontainers.image.description="An init for Linux containers" \
      org.opencontainers.image.version=0.4.0 \
      org.opencontainers.image.licenses=MIT
ENTRYPOINT ["/foster", "--"]
