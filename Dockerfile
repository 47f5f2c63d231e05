# The image for `--backend container`: churnlab and every program that it runs, with no compiler.
#
#   docker build --tag churnlab:0.1.0 --build-arg KARPENTER="v1.6.4 v1.14.1 latest" .

ARG RUST_IMAGE=rust:1.95-bookworm
ARG GO_IMAGE=golang:1.26-bookworm
ARG BASE_IMAGE=debian:bookworm-slim
# Images that hold /churnlab and /cache/tools. Name both, and nothing is compiled or downloaded.
ARG BINARY=binary
ARG PROGRAMS=programs

FROM ${RUST_IMAGE} AS binary
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked --package churnlab && cp target/release/churnlab /churnlab

FROM ${BINARY} AS chosen-binary

FROM ${GO_IMAGE} AS programs
COPY --from=chosen-binary /churnlab /usr/local/bin/
ARG KARPENTER="v1.14.1 latest"
# Releases of the AWS provider.
ARG AWS=v1.14.4
ARG KUBERNETES=1.34
ENV CHURNLAB_CACHE=/cache GOTOOLCHAIN=auto
RUN --mount=type=cache,target=/go/pkg/mod \
    --mount=type=cache,target=/root/.cache/go-build \
    churnlab tools fetch --kubectl $(printf -- '--karpenter %s ' ${KARPENTER}) $(printf -- '--kubernetes %s ' ${KUBERNETES}) ${AWS:+$(printf -- '--aws %s ' ${AWS})} && \
    chmod -R a+rX /cache/tools

FROM ${PROGRAMS} AS chosen-programs

FROM ${BASE_IMAGE}
COPY --from=chosen-programs /cache/tools /opt/churnlab/tools
RUN ln -s /opt/churnlab/tools/kubectl-*/kubectl /usr/local/bin/kubectl && test -x /usr/local/bin/kubectl
COPY --from=chosen-binary /churnlab /usr/local/bin/
ENV CHURNLAB_CACHE=/opt/churnlab HOME=/tmp
USER 65532:65532
WORKDIR /tmp
ENTRYPOINT ["/usr/local/bin/churnlab"]
