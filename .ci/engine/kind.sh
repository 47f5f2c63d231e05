# shellcheck shell=bash disable=SC2034,SC2154
# Podman, and a node image for kind made of packages. Docker's --privileged asks for every
# capability and fails where the caller lacks one; Podman's passes on those that the caller has.

packages=(podman runc netavark aardvark-dns iptables iproute2 mmdebstrap)
node_packages=systemd,dbus,containerd,runc,containernetworking-plugins,iptables,iproute2,conntrack,ethtool,socat,procps,mount,busybox-static

system=$store/system-$(digest <<<"$node_packages").tar
programs=$store/kubernetes-$kubernetes
recipe=$(cd "$helpers" && find kind.sh node -type f -print0 | sort -z | xargs -0 cat common.sh | digest)

export KIND_EXPERIMENTAL_PROVIDER=podman CHURNLAB_TEST_IMAGE=localhost/idle:1
export CHURNLAB_NODE_IMAGE=localhost/churnlab-node:$recipe

prepare() {
    "$CHURNLAB_BIN" tools fetch --kind --kubectl --karpenter "$karpenter" >/dev/null
    debian_tarball "$system" "$node_packages"
    [[ -e $programs/bin/kubectl ]] || micromamba create --quiet --yes --prefix "$programs" --channel conda-forge \
        "kubernetes-server=$kubernetes" "kubernetes-client=$kubernetes"
}

start() {
    mkdir -p /etc/containers
    cat >/etc/containers/containers.conf <<END
[containers]
default_ulimits = ["nofile=$(ulimit -Hn):$(ulimit -Hn)", "nproc=$(ulimit -Hu):$(ulimit -Hu)"]
[network]
network_backend = "netavark"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"
END
    cat >/etc/containers/storage.conf <<END
[storage]
driver = "overlay"
graphroot = "$store/storage"
runroot = "/run/containers/storage"
END
    # Podman keeps a cache in a fixed place.
    mount --mkdir -t tmpfs tmpfs /var/lib/containers
    stop
    podman image exists localhost/debian || podman import --quiet "$system" localhost/debian
    podman run --rm --privileged localhost/debian true
}

stop() {
    podman rm --all --force --volumes --time 0
    podman volume prune --force
}

# archive_image FOLDER FILE NAME...: saves the folder as one image that goes by several names.
archive_image() {
    local id
    id=$(tar -c -C "$1" . | podman import --quiet --change 'ENTRYPOINT ["/bin/idle"]' --change 'ENV PATH=/bin' -)
    podman tag "$id" "${@:3}"
    podman save --quiet --output "$2" "${@:3}"
    podman rmi --force "$id" >/dev/null
}

load_images() {
    podman image exists "$CHURNLAB_NODE_IMAGE" && return
    say "building $CHURNLAB_NODE_IMAGE"
    local work=$store/work names loader
    podman rmi --all --force >/dev/null
    rm -rf "$work"
    mkdir -p "$work"/{node/kind/images,idle/{bin,usr/local/bin},control-plane/bin}
    tar -x -f "$system" -C "$work/node"
    cp -r "$helpers/node/." "$work/node"
    cp "$programs"/bin/{kubelet,kubeadm,kubectl} "$work/node/usr/bin"
    echo "v$kubernetes" >"$work/node/kind/version"
    names=$("$programs/bin/kubeadm" config images list --kubernetes-version "v$kubernetes" 2>/dev/null)
    sed -i "s|@PAUSE@|$(grep /pause: <<<"$names")|" "$work/node/etc/containerd/config.toml"

    # One idle program stands in for pause, kube-proxy, CoreDNS and the tests' workloads.
    cp "$work/node/bin/busybox" "$work/idle/bin"
    printf '#!/bin/busybox sh\ntrap exit TERM\nbusybox sleep 1000000 &\nwait\n' >"$work/idle/bin/idle"
    chmod +x "$work/idle/bin/idle"
    ln -s /bin/idle "$work/idle/usr/local/bin/kube-proxy"
    # shellcheck disable=SC2046
    archive_image "$work/idle" "$work/node/kind/images/node.tar" "$CHURNLAB_TEST_IMAGE" \
        $(grep -E '/(pause|kube-proxy|coredns):' <<<"$names")

    cp "$programs"/bin/kube-{apiserver,controller-manager,scheduler} "$work/control-plane/bin"
    cp "$(cached etcd)/etcd" "$work/control-plane/bin/etcd"
    for loader in $(ldd /bin/true | grep -o '/[^ ]*'); do cp --parents -L "$loader" "$work/control-plane"; done
    # shellcheck disable=SC2046
    archive_image "$work/control-plane" "$work/node/kind/images/control-plane.tar" \
        $(grep -E '/(etcd|kube-apiserver|kube-controller-manager|kube-scheduler):' <<<"$names")

    tar -c -C "$work/node" . | podman import --quiet --change 'ENTRYPOINT ["/usr/local/bin/entrypoint"]' \
        --change 'STOPSIGNAL SIGRTMIN+3' - "$CHURNLAB_NODE_IMAGE" >/dev/null
    rm -rf "$work"
}
