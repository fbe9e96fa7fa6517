FROM python:3.11-slim AS build
ENV UV_PROJECT_ENVIRONMENT=/opt/aegean UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /src
RUN python -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv==0.14.0
# The dependencies come first, so that a change to the code reuses their layer.
COPY pyproject.toml uv.lock ./
RUN /opt/uv/bin/uv sync --locked --no-dev --extra postgres --no-install-project
COPY README.md LICENSE ./
COPY aegean_grpc aegean_grpc
RUN /opt/uv/bin/uv sync --locked --no-dev --extra postgres --no-editable

FROM python:3.11-slim
COPY --from=build /opt/aegean /opt/aegean
RUN groupadd --gid 10001 aegean \
    && useradd --uid 10001 --gid 10001 --no-create-home --home-dir /data aegean \
    && install -d -o aegean -g aegean -m 700 /data
# A folder inside the volume, since a mounted volume's own mode is not ours to choose.
ENV PATH=/opt/aegean/bin:$PATH AEGEAN_DATA_DIR=/data/aegean HF_HOME=/data/models
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 50051 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s CMD ["aegean", "health"]
ENTRYPOINT ["aegean"]
CMD ["serve"]
