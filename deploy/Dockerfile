# Build from the repository's root: docker build -f deploy/Dockerfile -t beliefd .

FROM python:3.13-slim AS base

# numba ties compiled code to the exact CPU that compiled it, and would compile again on any
# other. Naming a baseline makes one compilation serve every machine: x86-64-v3 needs AVX2.
FROM base AS cpu-amd64
ARG CPU=x86-64-v3
ENV NUMBA_CPU_NAME=$CPU NUMBA_CPU_FEATURES=""

FROM base AS cpu-arm64
ARG CPU=generic
ENV NUMBA_CPU_NAME=$CPU NUMBA_CPU_FEATURES=""

FROM base AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY client client
COPY service service
RUN python -m venv /opt/beliefd \
    && /opt/beliefd/bin/pip install --no-cache-dir --constraint constraints.txt '.[tracing]'

FROM cpu-$TARGETARCH
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/beliefd beliefd \
    && install -d -o beliefd -g beliefd -m 0700 /var/lib/beliefd /var/cache/beliefd
COPY --from=build /opt/beliefd /opt/beliefd
USER 10001:10001
WORKDIR /var/lib/beliefd

# With no Redis URL, models are kept under the home folder, /var/lib/beliefd.
ENV PATH=/opt/beliefd/bin:$PATH \
    BELIEFD_KERNEL_CACHE=/var/cache/beliefd \
    BELIEFD_PRECOMPILE=false \
    BELIEFD_LISTEN=0.0.0.0:50051 \
    BELIEFD_METRICS_LISTEN=0.0.0.0:9464
RUN python -m beliefd_server.runtime.kernels

EXPOSE 50051 9464
# urllib would send the check to `http_proxy`.
HEALTHCHECK --interval=5s --start-period=30s \
    CMD ["python", "-c", "import http.client as h, sys; c = h.HTTPConnection('127.0.0.1', 9464, timeout=3); c.request('GET', '/readyz'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["beliefd"]
CMD ["serve"]
