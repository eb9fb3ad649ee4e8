# Build from the repository's root:
#   docker build -f docker/Dockerfile -t greedyq .                      the CPU service
#   docker build -f docker/Dockerfile -t greedyq:cuda --target cuda .   a GPU worker
# Add --build-arg EXTRAS=prediction to either, for a worker that also runs prediction models.
# BASE_IMAGE must be a Debian image in which python3 is Python 3.11.
ARG BASE_IMAGE=python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS base
# The CPU that numba compiles the kernels for. It is fixed so that a host with a different CPU from the build machine
# does not compile them again. On Arm, use "generic".
ARG CPU_NAME=x86-64-v3
ENV PATH=/opt/greedyq/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/greedyq \
    NUMBA_CPU_NAME=${CPU_NAME} \
    NUMBA_CPU_FEATURES="" \
    PYTHONUNBUFFERED=1
# The container may run as any user, even one that has no name. It writes only to /tmp and /data.
ENV HOME=/tmp USER=greedyq
RUN useradd --uid 10001 --home-dir /tmp greedyq && install -d -m 1777 /data

FROM base AS build
WORKDIR /source
COPY docker/requirements.txt docker/
RUN python3 -m venv /opt/greedyq && pip install --no-cache-dir --no-deps -r docker/requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . && pip check && python -P -m greedyq.solvers.warm

FROM base AS installed
COPY --from=build /opt/greedyq /opt/greedyq
COPY --from=build /var/cache/greedyq /var/cache/greedyq
COPY docker/healthcheck.py docker/requirements-*.txt /opt/greedyq/
ARG EXTRAS=""
RUN case "$EXTRAS" in \
        "") ;; \
        prediction) pip install --no-cache-dir --no-deps \
            -r /opt/greedyq/requirements-cuda.txt -r /opt/greedyq/requirements-prediction.txt ;; \
        *) echo "EXTRAS must be empty or prediction" >&2; exit 1 ;; \
    esac
ENV GREEDYQ_READY_FILE=/tmp/greedyq-ready
HEALTHCHECK --interval=10s --timeout=5s --start-period=180s CMD ["python", "/opt/greedyq/healthcheck.py"]
ENTRYPOINT ["greedyq"]

# torch's wheels include the CUDA libraries, so this image needs only the host's driver. When the worker starts, Triton
# compiles the search's kernels for the card, and a launcher in C that links to that driver. It keeps both in /tmp.
FROM installed AS cuda
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev && rm -rf /var/lib/apt/lists/*
RUN pip install --no-cache-dir --no-deps -r /opt/greedyq/requirements-cuda.txt
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001
CMD ["worker", "--queue", "policy", "--device", "cuda"]

FROM installed AS cpu
# Debian keeps only its latest revision of a package, so the release is pinned and the revision is not.
RUN apt-get update && apt-get install -y --no-install-recommends 'redis-server=5:7.0.*' && rm -rf /var/lib/apt/lists/*
ENV GREEDYQ_HOST=0.0.0.0 GREEDYQ_DATA_DIR=/data
USER 10001
VOLUME /data
EXPOSE 8000
CMD ["serve"]
