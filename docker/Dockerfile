# The image to copy foster from. In the repository's root:
#
#   ./dev release
#   docker build -f docker/Dockerfile -t foster dist
#
# For Arm, add --platform linux/arm64 --build-arg ARCH=aarch64.
FROM scratch
ARG ARCH=x86_64
COPY foster-${ARCH} /foster
COPY NOTICES /NOTICES
# No -c and no stop budget: those belong to the image that foster is copied into.
ENTRYPOINT ["/foster", "--"]
