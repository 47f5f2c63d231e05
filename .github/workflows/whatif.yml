# Says what a pull request's manifests would cost or break, and fails if they do harm or cannot be tested.
# To use it in your own repository, copy it, and change `paths` and the first four values under `env`.
name: What if

on:
  pull_request:
    paths:
      - examples/whatif/karpenter/**
  # A pull request can read only its own caches and those of main, so main keeps one warm.
  push:
    branches: [main]
  schedule:
    - cron: "41 4 * * 1,4"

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
          # The first parent of a pull request's merge commit is its base.
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/checkout@v6
        with:
          repository: ${{ env.CHURNLAB_REPOSITORY }}
          ref: main
          # The job's own token reads no other private repository.
          token: ${{ secrets.CHURNLAB_TOKEN || github.token }}
          path: .churnlab
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      # With it, Kubernetes is downloaded instead of compiled.
      - uses: mamba-org/setup-micromamba@v3
      - id: cache
        uses: actions/cache/restore@v5
        with:
          path: |
            ~/.cargo/bin/churnlab
            ~/.cache/churnlab
          key: whatif-${{ runner.os }}-${{ hashFiles('.churnlab/crates/**', '.churnlab/Cargo.lock', env.CLUSTER) }}
      - name: Build churnlab
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --path .churnlab/crates/churnlab
      - name: Import the cluster
        run: |
          if [ -f "$CLUSTER" ]; then
            churnlab import -f "$CLUSTER" --out "$RUNNER_TEMP/cluster"
            echo "CLUSTER=$RUNNER_TEMP/cluster" >> "$GITHUB_ENV"
          fi
      # Starting the cluster once builds every program that it needs.
      - name: Warm the cache
        if: steps.cache.outputs.cache-hit != 'true'
        run: churnlab scenario run "$CLUSTER" --variant baseline --expect none --out "$RUNNER_TEMP/warming"
      - uses: actions/cache/save@v5
        if: steps.cache.outputs.cache-hit != 'true'
        with:
          path: |
            ~/.cargo/bin/churnlab
            ~/.cache/churnlab
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - name: Try the change
        if: github.event_name == 'pull_request'
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
          # The folder may be new, or gone.
          mkdir -p "$RUNNER_TEMP/base/$MANIFESTS" "$MANIFESTS"
          churnlab whatif "$CLUSTER" "$MANIFESTS" --base "$RUNNER_TEMP/base/$MANIFESTS" \
            --max-cost-increase "$MAX_COST_INCREASE" --out "$RUNNER_TEMP/results"
      - name: Add the answer to the summary
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        run: find "$RUNNER_TEMP" -path '*/results/*' -name report.md -exec cat {} + >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        with:
          name: whatif
          path: ${{ runner.temp }}/results
