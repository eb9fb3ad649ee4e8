# Build from the repository's root:
#   docker build -f docker/Dockerfile -t greedyq .                      the CPU service
#   docker build -f docker/Dockerfile -t greedyq:cuda --target cuda .   a GPU worker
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
RUN useradd --uid 10001 --create-home greedyq \
    && install -d -o greedyq -g greedyq /data /var/cache/greedyq

FROM base AS build
WORKDIR /source
COPY docker/requirements.txt docker/
RUN python3 -m venv /opt/greedyq && pip install --no-cache-dir --no-deps -r docker/requirements.txt
COPY . .
# numba validates its cache by each source file's modification time, which an image layer keeps only to the second.
# So the times are set to a whole second before the kernels are compiled.
RUN pip install --no-cache-dir --no-deps . && pip check \
    && find /opt/greedyq/lib/*/site-packages/greedyq -name '*.py' -exec touch -d @1700000000 {} + \
    && python -m compileall -q /opt/greedyq/lib/*/site-packages/greedyq \
    && python -P -m greedyq.solvers.warm

FROM base AS installed
COPY --from=build /opt/greedyq /opt/greedyq
COPY --from=build --chown=greedyq:greedyq /var/cache/greedyq /var/cache/greedyq
COPY docker/healthcheck.py /opt/greedyq/
ENV GREEDYQ_READY_FILE=/tmp/greedyq-ready
HEALTHCHECK --interval=10s --timeout=5s --start-period=180s CMD ["python", "/opt/greedyq/healthcheck.py"]
ENTRYPOINT ["greedyq"]

# torch's wheels include the CUDA libraries, so this image needs only the host's driver.
FROM installed AS cuda
COPY docker/requirements-cuda.txt /opt/greedyq/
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
