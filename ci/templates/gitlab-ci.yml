# Sweeps a program in shards on ordinary runners, and merges them into one verdict.
# Copy it into .gitlab-ci.yml, or `include:` it, and change the three lines marked CHANGE.
.vramlab:
  image: python:3.12
  variables:
    VRAMLAB_PACKAGE: ./vendor/vramlab # CHANGE: a folder, a wheel or a git URL that pip can install
  before_script:
    - pip install "$VRAMLAB_PACKAGE"

vramlab-shard:
  extends: .vramlab
  parallel: 4
  script:
    - make # CHANGE: build with -g, so that call sites have lines
    - mkdir -p shards
    # CHANGE: your program. Every shard must give the same command and options, so use no path
    # that differs between runners.
    - vramlab sweep --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --json "shards/$CI_NODE_INDEX.json" -- ./my_program
  artifacts:
    when: always
    paths: [shards/]

# Fails if a trial failed, or a shard is missing or doubled.
vramlab-merge:
  extends: .vramlab
  needs: [vramlab-shard]
  when: always
  script:
    - mkdir -p report
    - >-
      vramlab report shards/*.json --json report/vramlab.json --junit report/vramlab.xml
      --html report/vramlab.html --markdown report/vramlab.md
  artifacts:
    when: always
    expose_as: vramlab report
    paths: [report/]
    reports:
      junit: report/vramlab.xml
