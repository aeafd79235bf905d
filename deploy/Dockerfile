# From the repository's root:
#   docker build -f deploy/Dockerfile -t lexpact:0.5.0 .
#   docker build -f deploy/Dockerfile -t lexpact:0.5.0-gpu --build-arg DEVICE=cuda .
# Torch's wheels bring the CUDA libraries, so both have the same base.
ARG PYTHON_IMAGE=python:3.12-slim

FROM ${PYTHON_IMAGE} AS build
ARG DEVICE=cpu
# An index of CPU-only torch makes the CPU image several gigabytes smaller.
ARG TORCH_INDEX=
COPY . /src
RUN python3 -m venv /opt/lexpact/venv
RUN [ -z "$TORCH_INDEX" ] || /opt/lexpact/venv/bin/pip install --no-cache-dir --index-url "$TORCH_INDEX" torch
RUN /opt/lexpact/venv/bin/pip install --no-cache-dir /src
RUN LEXPACT_CACHE_DIR=/opt/lexpact/models /opt/lexpact/venv/bin/lexpact fetch --device "$DEVICE" \
    && rm -rf /opt/lexpact/models/hub \
    && chmod -R a+rX /opt/lexpact/models

FROM ${PYTHON_IMAGE}
ARG DEVICE=cpu
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp lexpact \
    && install -d -o lexpact -g lexpact /data
COPY --from=build /opt/lexpact /opt/lexpact
# GKE mounts the GPU's driver in /usr/local/nvidia, and doesn't tell the loader.
ENV PATH=/opt/lexpact/venv/bin:$PATH \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
    LEXPACT_CACHE_DIR=/opt/lexpact/models \
    LEXPACT_DEVICE=$DEVICE \
    LEXPACT_HOST=0.0.0.0 \
    LEXPACT_LOG_FORMAT=json \
    LEXPACT_STORE=sqlite:////data/store.db \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
# It writes only to /tmp and, on SQLite, to /data.
USER 10001:10001
EXPOSE 50051 9090
ENTRYPOINT ["lexpact"]
CMD ["serve"]
