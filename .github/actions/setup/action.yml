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
        echo "WEEK=$(date -u +%G-%V)" >> "$GITHUB_ENV"
    - uses: Swatinem/rust-cache@v2
    - uses: actions/setup-go@v5
      with:
        go-version: stable
        cache: false
    # With it, Kubernetes is downloaded instead of compiled.
    - uses: mamba-org/setup-micromamba@v2
    # A cache entry never changes, so the week in its key is what lets new releases in.
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/churnlab
        key: tools-${{ runner.os }}-${{ inputs.tools }}-${{ hashFiles('crates/toolchain/**') }}-${{ env.WEEK }}
        restore-keys: |
          tools-${{ runner.os }}-${{ inputs.tools }}-
          tools-${{ runner.os }}-
