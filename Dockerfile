# Builds the small static binary from the source, on any machine that has Docker.
#
#   docker build -t foster .     the image, for COPY --from=foster /foster ...
#   docker build --output out .  the binary and its licences, in out/
#
# The repository's git URL works in place of the dot.
ARG BASE=debian:12-slim
ARG MICROMAMBA=mambaorg/micromamba:2

# It fetches the compiler, zig, from conda-forge.
FROM ${MICROMAMBA} AS micromamba

FROM ${BASE} AS build
RUN apt-get -qq update && apt-get -qq install --no-install-recommends ca-certificates
COPY --from=micromamba /bin/micromamba /usr/local/bin/
WORKDIR /src
COPY . .
RUN ./dev release native && cp dist/foster-* /foster

FROM scratch
COPY --from=build /foster /src/dist/NOTICES /
ENTRYPOINT ["/foster", "-c", "--"]
