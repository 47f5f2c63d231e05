name: Nightly

on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  run:
    name: ${{ matrix.karpenter }}, shard ${{ matrix.shard }}
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        karpenter: [pinned, latest]
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          tools: ${{ matrix.karpenter == 'latest' && 'latest' || format('pinned-{0}', matrix.shard) }}
      # Status 1 is left to the baseline check, which can tell a regression from a bug that upstream has fixed.
      - name: Run the scenarios
        env:
          KARPENTER: ${{ matrix.karpenter }}
          SHARD: ${{ matrix.shard }}/4
        run: |
          run() {
            local module=$1 flags=(--shard "$SHARD" --out "$RUNNER_TEMP/shard")
            shift
            if [ "$KARPENTER" = latest ]; then
              flags+=(--karpenter "$(go list -m -f '{{.Version}}' "$module@latest")" --expect none)
            fi
            cargo xtask scenario run "$@" "${flags[@]}" || [ $? -eq 1 ]
          }
          shipped=$(cargo xtask scenario list --format json)
          mapfile -t core < <(jq -r 'select(.provider != "aws").name' <<<"$shipped")
          mapfile -t aws < <(jq -r 'select(.provider == "aws").name' <<<"$shipped")
          run sigs.k8s.io/karpenter "${core[@]}"
          run github.com/aws/karpenter-provider-aws "${aws[@]}"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.karpenter }}-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard
          if-no-files-found: error
          retention-days: 3

  check:
    name: ${{ matrix.karpenter }}, against the baselines
    needs: run
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        karpenter: [pinned, latest]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          tools: none
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-${{ matrix.karpenter }}-*
          path: ${{ runner.temp }}/shards
      # Failed and invalid runs are left to the baseline check. A gap between the shards, status 2, is not.
      - name: Merge the shards
        run: cargo xtask results merge "$RUNNER_TEMP/shards" || [ $? -ne 2 ]
      - name: Check the baselines
        run: cargo xtask baseline check --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: results-${{ matrix.karpenter }}
          path: results

  hunt:
    name: hunt with ${{ matrix.provider }}, shard ${{ matrix.shard }}
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    strategy:
      fail-fast: false
      matrix:
        provider: [lab, aws]
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          tools: latest
      # The shards share the workflow's number, which is new each night.
      - name: Hunt
        env:
          PROVIDER: ${{ matrix.provider }}
          SHARD: ${{ matrix.shard }}/2
        run: cargo xtask hunt --seed "$GITHUB_RUN_ID" --for 1h --provider "$PROVIDER" --shard "$SHARD"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: hunt-${{ matrix.provider }}-${{ matrix.shard }}
          path: results/hunt

  install:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          fetch-depth: 0
      - uses: ./.github/actions/setup
        with:
          tools: founding
      - run: .ci/install

  archive:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          tools: archive
      - run: cargo xtask dist --out "$RUNNER_TEMP/dist"
      - run: sudo .ci/archive "$RUNNER_TEMP"/dist/*.tar.gz

  slow-tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          tools: tests
      - run: cargo test --workspace --locked --test lab -- --ignored git_bisect_run many_real_runs nightly_

  container:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          tools: tests
      - run: docker build --tag churnlab:0.1.0 .
      - run: "cargo test --workspace --test lab -- --ignored backends::container::"
        env:
          CHURNLAB_TEST_ENGINE: container
      - run: docker save --output "$RUNNER_TEMP/image.tar" churnlab:0.1.0
      - run: .ci/shards "$RUNNER_TEMP/image.tar"

  # kind runs in real time, hence the many shards.
  kind:
    name: kind, shard ${{ matrix.shard }}
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7, 8]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          tools: kind
      - name: Run the founding scenarios
        env:
          SHARD: ${{ matrix.shard }}/8
        run: cargo xtask scenario run --backend kind --jobs 2 --shard "$SHARD"
      - name: Add the reports to the summary
        if: ${{ !cancelled() }}
        run: cat results/*/*/report.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: kind-${{ matrix.shard }}
          path: results
