# A GitHub Actions workflow. Every night it warns the owners of forgotten test clusters, and deletes those that were
# warned three days ago. Copy it to .github/workflows, and khost.toml and slack.py to the repository's root. Set the
# secret SLACK_WEBHOOK_URL, and the variables KHOST_ARCHIVE_URL and KHOST_ARCHIVE_SHA256 of a Linux x86-64 release archive.
name: Sweep test clusters
on:
  schedule: [{cron: "17 2 * * *"}]
  workflow_dispatch:
permissions: {contents: read, id-token: write}
concurrency: sweep
env:
  # Named, so that a missing file stops the job.
  KHOST_CONFIG: khost.toml
jobs:
  sweep:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        # An account that moves to another shard is warned anew.
        include:
          - {shard: 0, accounts: "111111111111,222222222222"}
          - {shard: 1, accounts: "333333333333"}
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
      # This role needs only to assume the role khost-janitor in each account.
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: arn:aws:iam::111111111111:role/khost-scheduler
          aws-region: eu-west-1
      # The last run's ledger. GitHub drops a cache after a week without use, and owners are then warned anew.
      - uses: actions/cache/restore@v4
        with:
          path: ledger.jsonl
          key: ledger-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: ledger-${{ matrix.shard }}-
      # Test clusters' volumes go too, but for those that khost.toml protects.
      - name: Sweep
        env: {ACCOUNTS: "${{ matrix.accounts }}", SLACK_WEBHOOK_URL: "${{ secrets.SLACK_WEBHOOK_URL }}"}
        run: >
          khost sweep --plugin aws --role khost-janitor --account "$ACCOUNTS" --all-regions --match 'e2e-*'
          --older-than 6h --delete-data --ledger ledger.jsonl --grace 3d --notify-command 'python3 slack.py'
          --timeout 45m --report sweep.html --yes -o markdown >> "$GITHUB_STEP_SUMMARY"
      # A sweep that failed has given notices and deleted things too.
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: ledger.jsonl
          key: ledger-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: sweep-${{ matrix.shard }}-${{ github.run_attempt }}
          path: |
            sweep.html
            ledger.jsonl
