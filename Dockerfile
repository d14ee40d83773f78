# Targets: lab (the coordinator or a CPU worker; the default), gpu and phone. See docs/how-to/use-docker.md.
FROM python:3.11-slim-trixie AS interpreter
ENV PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore

FROM interpreter AS wheel
WORKDIR /src
COPY pyproject.toml README.md constraints.txt ./
COPY agents agents
COPY contract contract
COPY migrations migrations
COPY orchestrator orchestrator
COPY worker worker
RUN pip wheel --no-deps --wheel-dir dist .

FROM interpreter AS base
RUN apt-get update && apt-get install -y --no-install-recommends curl && rm -rf /var/lib/apt/lists/*
# A new volume takes its owner from the folder that it covers.
RUN useradd --uid 10001 --create-home benchfleet \
    && install -d -o benchfleet -g benchfleet -m 700 /var/lib/benchfleet /home/benchfleet/.android
# The locks lie in the volume, so that containers which share it take turns.
ENV BENCHFLEET_HOME=/var/lib/benchfleet BENCHFLEET_LOCK_FOLDER=/var/lib/benchfleet/locks
# The android extra builds the native agent, which hosts can use too.
RUN --mount=from=wheel,source=/src,target=/src --mount=type=cache,target=/root/.cache/pip \
    cd /src && pip install -c constraints.txt "$(echo dist/*.whl)[android,notify,postgres]"
WORKDIR /home/benchfleet
CMD ["benchfleet", "worker"]

FROM base AS gpu
ARG GPU_PACKAGES=""
RUN --mount=from=wheel,source=/src,target=/src --mount=type=cache,target=/root/.cache/pip \
    cd /src && pip install -c constraints.txt "$(echo dist/*.whl)[cuda]" $GPU_PACKAGES
USER benchfleet

FROM base AS phone
# npm names the registry that the browser runtime is fetched from.
RUN apt-get update && apt-get install -y --no-install-recommends adb npm openssh-client && rm -rf /var/lib/apt/lists/*
# adb's own USB code polls for phones; libusb waits for udev's events, which don't reach a container.
ENV ADB_LIBUSB=0
USER benchfleet

FROM base AS lab
USER benchfleet
EXPOSE 8000
CMD ["benchfleet", "serve", "--host", "0.0.0.0"]
