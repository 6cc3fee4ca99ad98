# A GitHub Actions workflow that deletes forgotten test clusters every night.
# Copy it to .github/workflows, put khost.toml at the repository's root, and set the variables
# KHOST_ARCHIVE_URL and KHOST_ARCHIVE_SHA256 to those of a Linux x86-64 release archive.
name: Sweep test clusters
on:
  schedule: [{cron: "17 2 * * *"}]
  workflow_dispatch:
permissions: {contents: read, id-token: write}
env:
  # Named, so that a missing file stops the job.
  KHOST_CONFIG: khost.toml
jobs:
  sweep:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix: {account: ["111111111111", "222222222222"]}
    concurrency: sweep-${{ matrix.account }}
    steps:
      - uses: actions/checkout@v4
      - name: Install khost
        env: {URL: "${{ vars.KHOST_ARCHIVE_URL }}", SHA256: "${{ vars.KHOST_ARCHIVE_SHA256 }}"}
        run: |
          cd "$RUNNER_TEMP"
          curl --fail --silent --show-error --location --output khost.tar.gz "$URL"
          echo "$SHA256  khost.tar.gz" | sha256sum --check
          tar --extract --file khost.tar.gz --strip-components 1
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: arn:aws:iam::${{ matrix.account }}:role/khost-janitor
          aws-region: eu-west-1
      # Test clusters' volumes go too, but for those that khost.toml protects.
      - name: Sweep
        env: {ACCOUNT: "${{ matrix.account }}"}
        run: >
          khost sweep --plugin aws --account "$ACCOUNT" --all-regions --match 'e2e-*' --older-than 6h
          --delete-data --timeout 45m --report sweep.html --yes -o markdown >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: "sweep-${{ matrix.account }}", path: sweep.html}
