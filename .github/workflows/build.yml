name: build

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
          cache: maven
      # scripts/tool fetches the programs that the tests need with it.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  native:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: graalvm/setup-graalvm@v1
        with:
          distribution: mandrel
          java-version: "25"
          cache: maven
          github-token: ${{ secrets.GITHUB_TOKEN }}
      - uses: mamba-org/setup-micromamba@v2
      - run: make native
      - run: make native-test
      - uses: actions/upload-artifact@v4
        with:
          name: tenon-native-linux-x86_64
          path: build/tenon-native
          if-no-files-found: error
