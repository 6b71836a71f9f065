# Sweeps a program in shards on ordinary runners, and merges them into one verdict.
# Copy it to .github/workflows/, change the three lines marked CHANGE, and require the job `merge`.
name: vramlab

on: [push, pull_request]

permissions:
  contents: read

env:
  VRAMLAB_PACKAGE: ./vendor/vramlab # CHANGE: a folder, a wheel or a git URL that pip can install

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: pip install "$VRAMLAB_PACKAGE"
      - name: Build
        run: make # CHANGE: build with -g, so that call sites have lines
      - name: Sweep
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          JOB: ${{ strategy.job-index }}
        run: |
          mkdir -p shards
          # CHANGE: your program. Every shard must give the same command and options.
          vramlab sweep --shard "$SHARD" --json "shards/$JOB.json" -- ./my_program
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: vramlab-shard-${{ strategy.job-index }}
          path: shards/
          overwrite: true

  merge:
    needs: shard
    if: ${{ always() }} # a job that is skipped would count as passed
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: pip install "$VRAMLAB_PACKAGE"
      - uses: actions/download-artifact@v4
        with:
          pattern: vramlab-shard-*
          path: shards
          merge-multiple: true
      - name: Merge # fails if a trial failed, or a shard is missing or doubled
        run: |
          mkdir -p report
          vramlab report shards/*.json --json report/vramlab.json --junit report/vramlab.xml \
            --html report/vramlab.html --markdown report/vramlab.md
      - name: Summarise
        if: ${{ !cancelled() }}
        run: |
          cat report/vramlab.md >>"$GITHUB_STEP_SUMMARY" ||
            echo "The shards could not be merged; the log of the step Merge says why." >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: vramlab-report
          path: report/
          overwrite: true
