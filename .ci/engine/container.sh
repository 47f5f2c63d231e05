# shellcheck shell=bash disable=SC2034,SC2154
# Docker, and the lab's image made from the binary and the programs that this machine has built.

packages=(docker.io iproute2 mmdebstrap)
system=$store/system.tar

export DOCKER_HOST=unix:///run/docker.sock DOCKER_CONFIG=/run/docker-client DOCKER_BUILDKIT=1
export CHURNLAB_IMAGE=localhost/churnlab:ci
unset DOCKER_CONTEXT DOCKER_TLS_VERIFY

prepare() {
    # A hunt runs the latest release.
    local latest
    latest=$("$CHURNLAB_BIN" --version | awk '$1 == "karpenter" { print $2 }')
    "$CHURNLAB_BIN" tools fetch --kubectl --karpenter "$karpenter" --karpenter "$latest" >/dev/null
    {
        cached etcd; cached kwok; cached kubectl; cached kubernetes "v$kubernetes"
        cached karpenter "$karpenter"; cached karpenter "$latest"
    } >"$store/programs"
    debian_tarball "$system"
}

start() {
    # The lab's containers have no network, so the daemon needs no bridge.
    dockerd --data-root "$store/storage" --storage-driver overlay2 --bridge none \
        --iptables=false --ip-forward=false --oom-score-adjust 0 >"$store/dockerd.log" 2>&1 &
    local deadline=$((SECONDS + 120))
    until docker info >/dev/null 2>&1; do
        if ! kill -0 $! || ((SECONDS > deadline)); then
            tail -n 3 "$store/dockerd.log"
            return 1
        fi
        sleep 0.2
    done
    docker image inspect localhost/debian >/dev/null 2>&1 || docker import "$system" localhost/debian
    docker run --rm --network none localhost/debian true
}

stop() {
    local daemon
    docker ps --all --quiet | xargs --no-run-if-empty docker rm --force --volumes
    docker image prune --force
    daemon=$(cat /run/docker.pid)
    kill "$daemon"
    timeout 30 tail --pid "$daemon" --sleep-interval 0.2 --follow /dev/null
}

# The programs and the binary are separate images, because only the binary changes often.
load_images() {
    local programs binary entries
    programs=localhost/churnlab-programs:$(digest <"$store/programs")
    binary=localhost/churnlab-binary:$(digest <"$CHURNLAB_BIN")
    if ! docker image inspect "$programs" >/dev/null 2>&1; then
        forget localhost/churnlab-programs
        entries=$(dirname "$(head -n 1 "$store/programs")")
        xargs --delimiter '\n' basename --multiple <"$store/programs" |
            tar -c -C "$entries" --transform 's|^|cache/tools/|S' --mode a+rX --files-from - |
            docker import - "$programs" >/dev/null
    fi
    if ! docker image inspect "$binary" >/dev/null 2>&1; then
        forget localhost/churnlab-binary
        tar -c -C "$(dirname "$CHURNLAB_BIN")" --transform 's|.*|churnlab|' "$(basename "$CHURNLAB_BIN")" |
            docker import - "$binary" >/dev/null
    fi
    # Debian's client: the machine's own may be newer, and unable to build without a plug-in.
    /usr/bin/docker build --quiet --network none --tag "$CHURNLAB_IMAGE" --build-arg BASE_IMAGE=localhost/debian \
        --build-arg "PROGRAMS=$programs" --build-arg "BINARY=$binary" - <"$checkout/Dockerfile" >/dev/null
    /usr/bin/docker builder prune --force --keep-storage 2GB >/dev/null
}

forget() { docker images --quiet "$1" | xargs --no-run-if-empty docker rmi --force >/dev/null; }
