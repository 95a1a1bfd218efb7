# Builds the small static binary from the source, on any machine that has Docker.
#
#   docker build -t foster .     the image, for COPY --from=foster /foster ...
#   docker build --output out .  its files, in out/
#
# The repository's git URL works in place of the dot.
ARG BASE=debian:12-slim
ARG MICROMAMBA=mambaorg/micromamba:2
# The compiler runs natively for any --platform: an emulator would be slow.
# Docker's legacy builder sets neither BUILDPLATFORM nor TARGETARCH, and podman 4.3
# refuses this default if it stands in the FROM line.
ARG COMPILER_PLATFORM=${BUILDPLATFORM:-linux}

FROM --platform=${COMPILER_PLATFORM} ${MICROMAMBA} AS micromamba

FROM --platform=${COMPILER_PLATFORM} ${BASE} AS build
RUN apt-get -qq update && apt-get -qq install --no-install-recommends ca-certificates
# It fetches the compiler, zig, from conda-forge.
COPY --from=micromamba /bin/micromamba /usr/local/bin/
WORKDIR /src
COPY . .
ARG TARGETARCH
RUN ./dev release "${TARGETARCH:-native}" && cp dist/foster-* /foster

FROM scratch
COPY --from=build /foster /src/dist/NOTICES /src/dist/foster.cdx.json /
LABEL org.opencontainers.image.title=foster \
      org.opencontainers.image.description="An init for Linux containers" \
      org.opencontainers.image.version=0.4.0 \
      org.opencontainers.image.licenses=MIT
ENTRYPOINT ["/foster", "--"]
