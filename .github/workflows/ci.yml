name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          tools: tests
      - run: .ci/run --no-engines

  # On the runner's own Docker, with kind's official node image.
  kind:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          tools: tests
      - run: "cargo test --workspace --locked --test lab -- --ignored backends::kind::"
        env:
          CHURNLAB_TEST_ENGINE: kind

  founding-scenarios:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          tools: founding
      - run: cargo xtask scenario run
      - name: Check the baselines
        if: ${{ !cancelled() }}
        run: cargo xtask baseline check --markdown "$GITHUB_STEP_SUMMARY"
      - name: Add the reports to the summary
        if: ${{ !cancelled() }}
        run: cat results/*/*/report.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: results
          path: results
