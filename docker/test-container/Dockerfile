# Reproduces a flake that only happens on Linux. From your project's root:
#
#   docker run --rm -t -v "$PWD:/work" IMAGE -n 200 --load 2 -- ./test.sh
#
# BASE is the image that your tests run in.
ARG BASE=debian:stable-slim
FROM ${BASE}
COPY --from=foster /foster /usr/local/bin/foster
WORKDIR /work
# No -c and no stop budget: this is no server, and each run has its own limits.
ENTRYPOINT ["foster", "repeat"]
