# From the repository's root: docker build -f deploy/Dockerfile -t afterlog:0.2.0 .
FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/afterlog \
    && /opt/afterlog/bin/pip install --no-cache-dir --constraint constraints.txt '.[mcp]'
# The models go into the image, so that a container downloads and builds nothing.
ENV HF_HOME=/opt/models
RUN ["/opt/afterlog/bin/python", "-I", "-c", "from afterlog.projections.embedding.loading import load_embedder; assert load_embedder().embed('你好').size"]
RUN ["/opt/afterlog/bin/python", "-I", "-c", "from afterlog.projections.reader.pool import load_marker; assert load_marker()"]

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --create-home afterlog \
    && install -d -o afterlog -g afterlog -m 700 /data
COPY --from=build /opt/afterlog /opt/afterlog
COPY --from=build --chown=10001:10001 /opt/models /opt/models
# A server on every address refuses to start without API keys or AFTERLOG_OPERATOR_KEY.
ENV PATH=/opt/afterlog/bin:$PATH \
    HF_HOME=/opt/models \
    AFTERLOG_DATA=/data \
    AFTERLOG_HOST=0.0.0.0 \
    AFTERLOG_METRICS_PORT=7701
USER 10001:10001
WORKDIR /home/afterlog
EXPOSE 7700 7701
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-c", "import os, urllib.request as r; r.urlopen(f'http://127.0.0.1:{os.environ[\"AFTERLOG_METRICS_PORT\"]}/readyz', timeout=5)"]
ENTRYPOINT ["afterlog"]
CMD ["serve"]
