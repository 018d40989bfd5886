# Copy to .github/workflows/quality-loop.yml, and add an ANTHROPIC_API_KEY secret. Each run spends up to your `budget`.
# package.json must get quality-loop from a committed tarball or a git URL.
name: quality-loop

on:
  workflow_dispatch:

permissions:
  contents: read

# One at a time, since each run adds to the history of the one before.
concurrency: quality-loop-${{ github.ref }}

jobs:
  measure:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Install the project, the agent and the sandbox
        run: |
          npm ci
          npm install -g @anthropic-ai/claude-code
          sudo apt-get update
          sudo apt-get install -y bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Fetch the history, so that known findings keep their ids
        uses: actions/cache/restore@v4
        with:
          path: .quality-loop/history.json
          key: quality-loop-
          restore-keys: quality-loop-
      - name: Measure
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        run: |
          npx quality-loop check
          npx vitest run --project quality-loop --shard="$SHARD/$SHARDS" --reporter=blob --outputFile="blobs/$SHARD.json"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: blob-${{ matrix.shard }}
          path: blobs
          overwrite: true
          retention-days: 1

  merge:
    needs: measure
    # Also when a shard failed: its scenarios are then reported as not measured.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - uses: actions/cache/restore@v4
        with:
          path: .quality-loop/history.json
          key: quality-loop-
          restore-keys: quality-loop-
      - uses: actions/download-artifact@v4
        with:
          pattern: blob-*
          path: blobs
          merge-multiple: true
      - run: npx vitest run --merge-reports=blobs
      # Only after a pass, so that a finding which failed the run as new does so again.
      - uses: actions/cache/save@v4
        with:
          path: .quality-loop/history.json
          key: quality-loop-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: quality-loop
          path: .quality-loop
          include-hidden-files: true
          overwrite: true
