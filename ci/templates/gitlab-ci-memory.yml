# Fails a merge request that makes a job take more GPU memory, on an ordinary runner with no GPU.
# Copy it into .gitlab-ci.yml, or `include:` it, and change the three lines marked CHANGE.
vramlab-memory:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    VRAMLAB_PACKAGE: ./vendor/vramlab # CHANGE: a folder, a wheel or a git URL that pip can install
    JOB: python train.py --steps 3 # CHANGE: a few steps of the real job, at its real sizes
    GIT_DEPTH: "0"
    XDG_CACHE_HOME: $CI_PROJECT_DIR/.cache
  cache: # vramlab compiles a part of the simulator for each PyTorch, once
    key: vramlab
    paths: [.cache/]
  before_script:
    - pip install "$VRAMLAB_PACKAGE" -r requirements.txt # CHANGE: with a CUDA build of PyTorch
  # Both runs are made in the checkout, so each uses its own commit's code even where the project
  # is installed with `pip install -e`. The comparison judges a run that fails.
  script:
    - results=$(mktemp -d)
    - git checkout --quiet "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
    - vramlab run --card A100 --json "$results/base.json" -- sh -c "$JOB" || true
    - git checkout --quiet "$CI_COMMIT_SHA"
    - vramlab run --card A100 --json "$results/new.json" -- sh -c "$JOB" || true
    - mkdir -p report
    - >-
      vramlab compare "$results/base.json" "$results/new.json" --tolerance 2%
      --junit report/vramlab.xml --html report/vramlab.html --markdown report/vramlab.md
  artifacts:
    when: always
    expose_as: vramlab memory
    paths: [report/]
    reports:
      junit: report/vramlab.xml
