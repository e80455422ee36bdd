# Needs a self-hosted runner labelled `bluefield`, with a card and DOCA. Pull requests never start
# it, because they would run strangers' code on that machine.
name: Hardware

on:
  schedule:
    - cron: "0 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  # On the Arm cores, set this repository variable to the second function that RDMA needs.
  DOCA_PY_RDMA_DEVICE: ${{ vars.DOCA_PY_RDMA_DEVICE }}

concurrency: bluefield

jobs:
  card:
    runs-on: [self-hosted, bluefield]
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: make ffi
      - run: .venv/bin/doca-py doctor
      - run: make test-hw PYTEST_ARGS=--junitxml=reports/tests.xml
      - if: ${{ !cancelled() }}
        run: mkdir -p reports && .venv/bin/doca-py probe --backend native --json reports/probe.json
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: reports
