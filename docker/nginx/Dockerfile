# A server behind a shell wrapper, which stops without cutting a download.
# BASE is any image that has nginx and sh.
ARG BASE=nginx:stable
FROM ${BASE}
COPY --from=foster /foster /usr/local/bin/foster
COPY nginx.conf start.sh /app/
USER 65534:65534
# nginx drains on QUIT. The wrapper passes no signal on, so foster hands it to nginx.
STOPSIGNAL SIGQUIT
ENTRYPOINT ["foster", "--"]
CMD ["sh", "/app/start.sh"]
