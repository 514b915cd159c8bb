name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  cpu:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install
      - run: bash .ci/run
      - run: tar -C dist -czf gpu-tests.tar.gz gpu-tests
      - uses: actions/upload-artifact@v4
        with:
          name: gpu-tests
          path: gpu-tests.tar.gz

  # Users' kernels must build on the latest stable Rust. Its PTX, its lints and its messages differ from those of the
  # pinned toolchain, so the checks that compare with those are left out.
  stable:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      RUSTUP_TOOLCHAIN: stable
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal --component clippy,rust-src
      - run: cargo xtask outside
      - run: cargo build --workspace --exclude xtask --all-features
      - run: cargo test --workspace --exclude xtask --all-features --test devices

  # The runner needs an NVIDIA driver, cuFFT, compute-sanitizer and the Python packages that run.sh lists, and no Rust.
  # Code from forks never reaches it.
  gpu:
    needs: cpu
    if: github.event_name == 'push' || github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux, gpu]
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: gpu-tests
      - run: rm -rf gpu-tests && tar -xzf gpu-tests.tar.gz
      - run: gpu-tests/run.sh
      - run: gpu-tests/run.sh --python
      - run: gpu-tests/run.sh --sanitize
