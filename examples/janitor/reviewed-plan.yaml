# A GitHub Actions workflow that deletes one cluster after someone has approved its plan.
# Set it up as sweep.yaml, and make an environment `teardown` with required reviewers.
# Let only that environment assume the role khost-janitor.
name: Delete a cluster
on:
  workflow_dispatch:
    inputs:
      cluster: {description: "The cluster's full name", required: true}
      region: {description: Its region, required: true, default: eu-west-1}
      data: {description: "What becomes of its claims' volumes and other data", type: choice, options: [keep, delete]}
permissions: {contents: read, id-token: write}
env:
  KHOST_CONFIG: khost.toml
  ACCOUNT: "111111111111"
jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs: {digest: "${{ steps.digest.outputs.digest }}"}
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
          role-to-assume: arn:aws:iam::${{ env.ACCOUNT }}:role/khost-preview
          aws-region: ${{ inputs.region }}
      - name: Make the plan
        env: {CLUSTER: "${{ inputs.cluster }}", REGION: "${{ inputs.region }}", DATA: "--${{ inputs.data }}-data"}
        run: >
          khost run --plugin aws --account "$ACCOUNT" --cluster "$CLUSTER" --region "$REGION" "$DATA"
          --out plan.json --report plan.html -o markdown >> "$GITHUB_STEP_SUMMARY"
      - id: digest
        run: echo "digest=$(jq --raw-output .digest plan.json)" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        with: {name: plan, path: "plan.*"}
  delete:
    needs: plan
    environment: teardown
    runs-on: ubuntu-24.04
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
      - uses: actions/download-artifact@v4
        with: {name: plan}
      - name: Check that this is the plan that was shown
        env: {DIGEST: "${{ needs.plan.outputs.digest }}"}
        run: test "$(jq --raw-output .digest plan.json)" = "$DIGEST"
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: arn:aws:iam::${{ env.ACCOUNT }}:role/khost-janitor
          aws-region: ${{ inputs.region }}
      - name: Delete
        run: khost run --plan plan.json --account "$ACCOUNT" --timeout 45m --yes -o markdown >> "$GITHUB_STEP_SUMMARY"
