# A tag such as v0.3.0 builds the wheels and archives, and attaches them to a draft release. Started by hand, it only builds.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # An executable needs the glibc that it was built on, and AlmaLinux 8 has the old 2.28.
        include:
          - { runner: ubuntu-24.04, container: "almalinux:8" }
          - { runner: ubuntu-24.04-arm, container: "almalinux:8" }
          - { runner: macos-15 }
          - { runner: macos-15-intel }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 180
    steps:
      - name: Install the container's tools
        if: matrix.container
        run: |
          dnf install --assumeyes diffutils gcc git gzip make python3.12 tar
          echo PYTHON=python3.12 >>"$GITHUB_ENV"

      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Check that the tag names the version
        if: github.ref_type == 'tag'
        run: |
          grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml ||
            { echo "::error::Cargo.toml has another version than $GITHUB_REF_NAME. Change it, and tag again."; exit 1; }

      - uses: dtolnay/rust-toolchain@1.95.0

      - run: make dist

      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.runner }}
          path: dist/
          if-no-files-found: error

  draft:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true

      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum inferlake-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes inferlake-* SHA256SUMS
