name: build

on:
  push:
    branches: [main]
    tags: ["v*"]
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
      - run: make dist image IMAGE="tenon:${GITHUB_REF_NAME//\//-}-jvm"
      - uses: actions/upload-artifact@v4
        with:
          name: jvm
          path: |
            build/tenon-*.tar.gz
            build/tenon-image.tar
          if-no-files-found: error

  native:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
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
      - run: make dist-native image-native IMAGE="tenon:${GITHUB_REF_NAME//\//-}"
      - uses: actions/upload-artifact@v4
        with:
          name: native
          path: |
            build/tenon-*.tar.gz
            build/tenon-native-image.tar
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [test, native]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum tenon-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes "CHANGELOG.md has the changes and the steps of an upgrade." tenon-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
