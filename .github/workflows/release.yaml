# Builds the archive for each platform. For a tag, it also drafts a release that holds them.
name: Release
on:
  push: {tags: ["v*"]}
  workflow_dispatch:
permissions: {contents: read}
jobs:
  archive:
    strategy:
      fail-fast: false
      matrix:
        # The older Ubuntu, since a binary needs the glibc that it was built with or a newer one.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    env: {RUSTUP_TOOLCHAIN: "1.95"}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.11"}
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target wasm32-wasip2
      - run: scripts/dist
      - name: Run the demo with the archive's binary
        run: |
          tar --extract --file dist/khost-*.tar.gz --strip-components 1 --directory "$RUNNER_TEMP"
          pip install "$(grep '^moto' tests/requirements.txt)"
          python demo/demo.py "$RUNNER_TEMP/bin/khost"
      - uses: actions/upload-artifact@v4
        with: {name: "${{ matrix.runner }}", path: dist/*.tar.gz, if-no-files-found: error}
  release:
    if: github.ref_type == 'tag'
    needs: archive
    runs-on: ubuntu-24.04
    permissions: {contents: write}
    steps:
      - uses: actions/download-artifact@v4
        with: {merge-multiple: true}
      - run: sha256sum khost-*.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes khost-*.tar.gz SHA256SUMS
        env: {GH_TOKEN: "${{ github.token }}", GH_REPO: "${{ github.repository }}"}
