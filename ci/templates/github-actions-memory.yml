# Fails a pull request that makes a job take more GPU memory, on an ordinary runner with no GPU.
# Copy it to .github/workflows/, change the three lines marked CHANGE, and require the job `memory`.
name: memory

on: pull_request

permissions:
  contents: read

env:
  VRAMLAB_PACKAGE: ./vendor/vramlab # CHANGE: a folder, a wheel or a git URL that pip can install
  JOB: python train.py --steps 3 # CHANGE: a few steps of the real job, at its real sizes

jobs:
  memory:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # the pull request's merge commit, whose first parent is the base
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip
      - uses: actions/cache@v4 # vramlab compiles a part of the simulator for each PyTorch, once
        with:
          path: ~/.cache/vramlab
          key: vramlab-${{ github.run_id }}
          restore-keys: vramlab-
      - name: Install # CHANGE: your dependencies, with a CUDA build of PyTorch
        run: pip install "$VRAMLAB_PACKAGE" -r requirements.txt
      # Both runs are made in the checkout, so each uses its own commit's code even where the
      # project is installed with `pip install -e`. The comparison judges a run that fails.
      - name: Run the base and the change
        run: |
          change=$(git rev-parse HEAD)
          git checkout --quiet HEAD^1
          vramlab run --card A100 --json "$RUNNER_TEMP/base.json" -- sh -c "$JOB" || true
          git checkout --quiet "$change"
          vramlab run --card A100 --json "$RUNNER_TEMP/new.json" -- sh -c "$JOB" || true
      - name: Compare
        run: |
          mkdir -p report
          vramlab compare "$RUNNER_TEMP/base.json" "$RUNNER_TEMP/new.json" --tolerance 2% \
            --junit report/vramlab.xml --html report/vramlab.html --markdown report/vramlab.md
      - name: Summarise
        if: ${{ !cancelled() }}
        run: |
          cat report/vramlab.md >>"$GITHUB_STEP_SUMMARY" ||
            echo "The runs could not be compared; the job's log says why." >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: vramlab-memory
          path: report/
          overwrite: true
