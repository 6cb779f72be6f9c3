# Build it from the repository's root: docker build --file examples/kubernetes/Dockerfile --tag faucet-orders:0.1.0 .
FROM node:22-bookworm-slim AS build
WORKDIR /source
COPY . .
# The package's prepare script builds it.
RUN npm pack --pack-destination /tmp

FROM node:22-bookworm-slim
# Installed and not copied, so that npm fetches the native SQLite driver, which is outside the bundle, for this platform.
RUN --mount=from=build,source=/tmp,target=/packed npm install --global /packed/faucet-*.tgz && npm cache clean --force
WORKDIR /pipeline
COPY examples/kubernetes/faucet.yaml .
USER 1000
ENTRYPOINT ["faucet"]
