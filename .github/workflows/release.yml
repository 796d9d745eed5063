# For a tag such as v0.2.0: builds the wheels and the binaries, checks them, and publishes a release.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  versions:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: The tag is the version in Cargo.toml
        run: test "$GITHUB_REF_NAME" = "v$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)"
      - name: The oldest Rust that Cargo.toml states builds it, and the README states the same
        run: |
          oldest=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          grep -qF "Rust $oldest" README.md
          rustup toolchain install "$oldest" --profile minimal
          cargo "+$oldest" check --locked --all-targets

  build:
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: aarch64-apple-darwin, runner: macos-latest }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      # Clusters keep old systems for long, and manylinux2014 asks only for glibc 2.17.
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2014"
          args: --release --strip --out wheels
      - name: Take the binary out of the wheel
        run: |
          name="mpireplay-$GITHUB_REF_NAME-$TARGET"
          mkdir dist "$name"
          cp wheels/*.whl dist/
          unzip -j wheels/*.whl '*/scripts/mpireplay' -d "$name"
          cp LICENSE README.md "$name"
          "$name/mpireplay" run traces/ring.txt
          tar czf "dist/$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  check:
    needs: build
    runs-on: ubuntu-latest
    # The system and the MPICH that the recorder is tested with.
    container: debian:12
    steps:
      - run: |
          apt-get update -qq
          apt-get install -qqy --no-install-recommends python3-venv gcc libc6-dev mpich libmpich-dev
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: x86_64-unknown-linux-gnu, path: dist }
      - run: .ci/check-wheel dist/*.whl

  publish:
    needs: [versions, build, check]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { path: dist, merge-multiple: true }
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          awk '/^## / { versions++; next } versions == 1' CHANGELOG.md >notes.md
          (cd dist && sha256sum -- * >../SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file notes.md dist/* SHA256SUMS
