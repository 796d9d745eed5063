# On every pull request, records a program before and after the change, and runs a study in four
# shards. It fails if a gate does. Copy it to .github/workflows/, keep the jobs that you need, and set
# PROGRAM, STUDY, BASELINE and the line that installs mpireplay.
name: Predicted performance

on: [pull_request, workflow_dispatch]

permissions:
  contents: read

env:
  PROGRAM: examples/heat.c
  STUDY: examples/study.toml
  BASELINE: examples/baseline.json

jobs:
  install:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # In another repository: cargo install --locked --root tool --git URL --rev COMMIT
      - run: cargo install --locked --root tool --path .
      - uses: actions/upload-artifact@v4
        with: { name: tool, path: tool/bin/mpireplay }

  record:
    needs: install
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha || github.sha }}
          path: base
      - uses: actions/download-artifact@v4
        with: { name: tool, path: tool }
      - run: |
          sudo apt-get update && sudo apt-get install -y openmpi-bin libopenmpi-dev
          chmod +x tool/mpireplay
          echo "$PWD/tool" >> "$GITHUB_PATH"
      - run: examples/record-and-gate.sh "base/$PROGRAM" "$PROGRAM"
      - if: ${{ !cancelled() && hashFiles('after.json') != '' }}
        run: mpireplay diff before.json after.json --format markdown >> "$GITHUB_STEP_SUMMARY"

  sweep:
    needs: install
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: tool, path: tool }
      # A shard that has written its result has done its job: the verdict is given once, by `merge`.
      - run: |
          chmod +x tool/mpireplay
          tool/mpireplay sweep "$STUDY" --shard "$SHARD/$SHARDS" -o "part-$SHARD.json" ||
            test -s "part-$SHARD.json"
      - uses: actions/upload-artifact@v4
        with:
          name: part-${{ matrix.shard }}
          path: part-${{ matrix.shard }}.json

  verdict:
    needs: sweep
    # A skipped job would count as passed. With a shard missing, this one runs and fails.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { path: tool, merge-multiple: true }
      - run: |
          chmod +x tool/mpireplay
          tool/mpireplay merge tool/part-*.json -o results.json --junit gates.xml
      - if: ${{ !cancelled() && hashFiles('results.json') != '' }}
        run: |
          tool/mpireplay merge results.json --format markdown >> "$GITHUB_STEP_SUMMARY" || true
          tool/mpireplay diff "$BASELINE" results.json --format markdown >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: results
          path: |
            results.json
            gates.xml
