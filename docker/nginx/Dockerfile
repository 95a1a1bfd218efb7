# A server behind a shell wrapper, which stops without cutting a download.
# BASE is any image that has nginx and sh.
ARG BASE=nginx:stable
FROM ${BASE}
COPY --from=foster /foster /usr/local/bin/foster
COPY nginx.conf start.sh /app/
USER 65534:65534
# nginx drains on QUIT. The wrapper dies of it, and foster waits for the rest.
STOPSIGNAL SIGQUIT
ENV FOSTER_STOP_ON=TERM,INT,QUIT
ENV FOSTER_STOP_WITHIN=8s
# No -c: the wrapper passes no signal on, and where sh is bash it ignores QUIT.
ENTRYPOINT ["foster", "--"]
CMD ["sh", "/app/start.sh"]
