# Reproduces a flake that only happens on Linux. In foster's repository:
#
#   docker build -t foster .
#   docker build -t flakes --build-arg BASE=IMAGE docker/test-container
#
# Then, in your project's root:
#
#   docker run --rm -t -v "$PWD:/work" flakes -n 200 --load 2 -- ./test.sh
#
# BASE is the image that your tests run in.
ARG BASE=debian:stable-slim
FROM ${BASE}
COPY --from=foster /foster /usr/local/bin/foster
WORKDIR /work
ENTRYPOINT ["foster", "repeat"]
