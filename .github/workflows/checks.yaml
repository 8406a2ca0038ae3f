name: Checks

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]  # the oldest that is supported, and the image's
    container:
      image: python:${{ matrix.python }}-bookworm
      options: --privileged --init  # the lab makes a network namespace
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # the upgrade tests take the last release from the history
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --global --add safe.directory '*'
      - run: .ci/run
        env:
          LAB: ${{ matrix.python == '3.13' && 'on' || 'off' }}  # once is enough, on the image's Python
