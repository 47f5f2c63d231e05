name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    name: ${{ matrix.arch }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    strategy:
      matrix:
        include:
          - {arch: x86_64, runner: ubuntu-24.04}
          - {arch: aarch64, runner: ubuntu-24.04-arm}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          tools: archive
      # A binary needs the glibc that it was built with or a newer one, and the image's is older than the runner's.
      - name: Build the binary in a container
        run: |
          docker build --target binary --tag binary .
          docker cp "$(docker create binary):/churnlab" "$RUNNER_TEMP/binary"
      - run: CHURNLAB_BIN="$RUNNER_TEMP/binary" cargo xtask dist --out "$RUNNER_TEMP/dist"
      - run: sudo .ci/archive "$RUNNER_TEMP"/dist/*.tar.gz
      - name: Make the image from the archive
        env:
          ARCH: ${{ matrix.arch }}
        run: |
          cd "$RUNNER_TEMP"
          mkdir unpacked && tar -xzf dist/*.tar.gz -C unpacked --strip-components=1
          version=$(unpacked/churnlab --version | awk 'NR == 1 { print $2 }')
          printf 'FROM scratch\nCOPY churnlab /churnlab\nCOPY tools /cache/tools\n' | docker build --tag parts --file - unpacked
          docker build --tag "churnlab:$version" --build-arg BINARY=parts --build-arg PROGRAMS=parts "$GITHUB_WORKSPACE"
          unpacked/churnlab scenario run ovh-spin-up-loop --backend container
          docker save "churnlab:$version" | gzip > "dist/churnlab-$version-$ARCH-image.tar.gz"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.arch }}
          path: ${{ runner.temp }}/dist

  # The binary alone: it reads, imports and reports, and runs scenarios in the image.
  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo xtask dist --out "$RUNNER_TEMP/dist"
      - run: target/release/churnlab scenario lint ovh-spin-up-loop
      - uses: actions/upload-artifact@v6
        with:
          name: macos
          path: ${{ runner.temp }}/dist

  draft:
    if: ${{ github.ref_type == 'tag' }}
    needs: [linux, macos]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes -- *.tar.gz SHA256SUMS
