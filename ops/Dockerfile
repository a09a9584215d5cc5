# One image for every role. From the repository's root:
#
#   docker build --file ops/Dockerfile --tag realmcast .

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY ops/install-packages ops/
RUN ops/install-packages run
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked && cp target/release/realmcast /usr/local/bin/

FROM debian:bookworm-slim
# Mesa drives AMD, Intel and software devices, but Intel's encoders need its media driver and Quick
# Sync's runtimes. NVIDIA's driver is mounted by its container runtime, and needs libegl1 and libxext6
# even with no display. curl is for health checks.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        ca-certificates curl \
        libavcodec59 libavformat59 libavutil57 libswresample4 libswscale6 \
        libvulkan1 mesa-vulkan-drivers mesa-va-drivers libegl1 libxext6 \
        $([ "$(dpkg --print-architecture)" != amd64 ] || echo intel-media-va-driver libmfx-gen1.2 libmfx1) \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --home-dir /var/lib/realmcast realmcast
COPY --from=build /usr/local/bin/realmcast /usr/local/bin/

# NVIDIA's runtime mounts neither Vulkan nor NVENC unless it is asked to.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,graphics,utility,video
# GKE mounts the driver there, and does not tell the loader.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
# Baked zones and compiled shaders are kept there, and the rest of the file system may be read-only.
ENV XDG_CACHE_HOME=/tmp
# So that a broken driver is noticed. Set it to false where there is no GPU.
ENV REALMCAST_REQUIRE_HARDWARE=true
USER 10001:10001
# The realm's database and secrets are made under it, and must outlast the container.
VOLUME /var/lib/realmcast
WORKDIR /var/lib/realmcast
EXPOSE 8080 7500/udp 7500/tcp
ENTRYPOINT ["realmcast"]
CMD ["serve", "--listen=0.0.0.0:8080", "--media=0.0.0.0:7500"]
