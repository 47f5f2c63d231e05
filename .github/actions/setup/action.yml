name: Set up churnlab
description: Installs Rust, Go and micromamba, and restores the build and tool caches.
inputs:
  tools:
    description: Names the set of Karpenter releases that the job builds. Each set is cached apart.
    default: pinned
runs:
  using: composite
  steps:
    - name: Install Rust
      shell: bash
      run: |
        rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
        rustup default 1.95
        echo "CHURNLAB_CACHE=$RUNNER_TEMP/churnlab" >> "$GITHUB_ENV"
        echo "SYSTEM=$ImageOS-$RUNNER_ARCH" >> "$GITHUB_ENV"
        echo "WEEK=$(date -u +%G-%V)" >> "$GITHUB_ENV"
    # Ubuntu 24.04 denies user namespaces, which Chromium's sandbox and the test of a full disk need.
    - shell: bash
      run: sudo sysctl --ignore -w kernel.apparmor_restrict_unprivileged_userns=0
    # A repository has 10 GB of cache, so jobs share an entry, and only main saves one.
    # A build script from a newer system may need a newer glibc, so the key names the system.
    - uses: Swatinem/rust-cache@v2
      with:
        shared-key: ${{ inputs.tools == 'tests' && 'tests' || inputs.tools == 'archive' && 'archive' || 'runs' }}-${{ env.SYSTEM }}
        save-if: ${{ github.ref == 'refs/heads/main' }}
    - uses: actions/setup-go@v6
      with:
        go-version: stable
        cache: false
    # With it, Kubernetes is downloaded instead of compiled.
    - uses: mamba-org/setup-micromamba@v3
    # A cache entry never changes, so the week in its key is what lets new releases in.
    - uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/churnlab
        key: tools-${{ env.SYSTEM }}-${{ inputs.tools }}-${{ hashFiles('crates/toolchain/**') }}-${{ env.WEEK }}
        # Programs of other sources or sets would only pile up in it.
        restore-keys: tools-${{ env.SYSTEM }}-${{ inputs.tools }}-${{ hashFiles('crates/toolchain/**') }}-
