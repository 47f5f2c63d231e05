# Says what a pull request's manifests would cost or break, and fails if they do harm.
# To use it in your own repository, copy it, and change `paths` and the first four values under `env`.
name: What if

on:
  pull_request:
    paths:
      - examples/whatif/karpenter/**

permissions:
  contents: read

env:
  # What `churnlab import` wrote, or else a dump to import.
  CLUSTER: examples/whatif/dump.yaml
  MANIFESTS: examples/whatif/karpenter
  MAX_COST_INCREASE: 10%
  # Where churnlab's source is, as owner/name. Pin a tag or a commit under `ref` below.
  CHURNLAB_REPOSITORY: ${{ github.repository }}

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/checkout@v6
        with:
          repository: ${{ env.CHURNLAB_REPOSITORY }}
          ref: main
          path: .churnlab
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      # With it, Kubernetes is downloaded instead of compiled.
      - uses: mamba-org/setup-micromamba@v3
      - id: cache
        uses: actions/cache@v5
        with:
          path: |
            ~/.cargo/bin/churnlab
            ~/.cache/churnlab
          key: whatif-${{ runner.os }}-${{ hashFiles('.churnlab/crates/**', '.churnlab/Cargo.lock') }}
      - name: Build churnlab
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --path .churnlab/crates/churnlab
      - name: Try the change
        run: |
          if [ -f "$CLUSTER" ]; then
            churnlab import -f "$CLUSTER" --out "$RUNNER_TEMP/cluster"
            CLUSTER=$RUNNER_TEMP/cluster
          fi
          churnlab whatif "$CLUSTER" "$MANIFESTS" --max-cost-increase "$MAX_COST_INCREASE" --out "$RUNNER_TEMP/results"
      - name: Add the answer to the summary
        if: ${{ !cancelled() }}
        run: find "$RUNNER_TEMP" -path '*/results/*' -name report.md -exec cat {} + >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: whatif
          path: ${{ runner.temp }}/results
