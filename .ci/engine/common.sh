# shellcheck shell=bash disable=SC2034,SC2154
# What both halves of with-engine need. Sourced with the back end's name, whose file supplies
# `packages`, `prepare` (with the network), and `start`, `load_images` and `stop` (without).

backend=$1
helpers=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
checkout=${helpers%/.ci/engine}
store=${CHURNLAB_ENGINE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/churnlab-engines}/$backend

# What the back ends' tests run.
karpenter=v1.14.1 kubernetes=1.34.3

say() { echo "with-engine: $*" >&2; }

# skip REASON: ends with status 77, or fails where CI is set, since nobody would read the reason there.
skip() {
    say "no engine for the $backend back end: $1"
    if [[ ${CI:-} == true ]]; then exit 1; fi
    exit 77
}

digest() { sha256sum | cut -c1-12; }

# cached TOOL [VERSION]: the program's folder in the lab's cache.
cached() {
    "$CHURNLAB_BIN" tools list --format json | jq --exit-status --raw-output --arg tool "$1" --arg version "${2:-}" \
        'map(select(.tool == $tool and .state == "ready" and (.version | startswith($version)))) | last.path'
}

# Prints the mount point and controllers of each control group hierarchy, unless the machine has
# only the unified one, where a group that holds processes can hand no controller down.
hierarchies() {
    [[ $(stat -fc %T /sys/fs/cgroup) == tmpfs ]] || return 0
    findmnt -rn -t cgroup,cgroup2 -o TARGET,FSTYPE,FS-OPTIONS | while read -r mount type options; do
        [[ $type == cgroup ]] || options=
        echo "$mount $(sed -E 's/^r[wo],|,xattr|,release_agent=[^,]*//g' <<<"$options")"
    done
}

# Unpacks the engine instead of installing it, which could upgrade or replace the machine's tools.
unpack_packages() {
    local stamp package
    stamp=$(cat - /var/lib/dpkg/status <<<"${packages[*]}" | grep -v '^ ' | digest)
    [[ -e $store/root/$stamp ]] && return
    say "unpacking ${packages[*]}"
    rm -rf "$store/root"
    mkdir -p "$store"/root/{etc,usr/{bin,sbin,lib/modules}} "$store/debs/partial"
    ln -s usr/{bin,sbin,lib} "$store/root/"
    apt-get -qq update
    apt-get -qq install --download-only --no-install-recommends -o Dir::Cache::archives="$store/debs" \
        -o APT::Sandbox::User=root "${packages[@]}" >/dev/null
    find "$store/debs" -name '*.deb' | while read -r package; do
        dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$store/root"
    done
    ln -s iptables-nft "$store/root/usr/sbin/iptables"
    ln -s ip6tables-nft "$store/root/usr/sbin/ip6tables"
    rm -rf "$store/debs"
    touch "$store/root/$stamp"
}

# debian_tarball FILE [PACKAGES]: a minimal system of the machine's own release.
debian_tarball() {
    [[ -e $1 ]] && return
    say "assembling $(basename "$1")"
    # shellcheck source=/dev/null
    PATH=$PATH:$store/root/usr/bin unshare --mount mmdebstrap --quiet --mode=root --variant=essential \
        --format=tar ${2:+"--include=$2"} "$(source /etc/os-release && echo "$VERSION_CODENAME")" "$1.part"
    mv "$1.part" "$1"
}

# shellcheck source=/dev/null
source "$helpers/$backend.sh"
