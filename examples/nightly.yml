# Copy this to .github/workflows/nightly.yml. It needs `game` under [tool.sim] in pyproject.toml.
name: nightly
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
concurrency: nightly
jobs:
  nightly:
    runs-on: ubuntu-latest
    timeout-minutes: 350 # a hosted runner is stopped at 360
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # simreplay is not on PyPI. Give the git URL of your copy, or a path such as ./tools/simreplay.
      - name: Install the game's libraries and simreplay
        run: pip install -r requirements.txt 'git+https://example.com/YOUR-COPY/simreplay.git'
      # The ledger is all that is needed to tell what is new or fixed.
      - uses: actions/cache/restore@v5
        with:
          path: report/night.jsonl
          key: nightly-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nightly-
      # The budget ends the starting of seeds. The rest is for the jobs under way, and the steps below.
      - name: Play
        run: sim nightly -out=report -budget=4h
        timeout-minutes: 330
      - name: Show the summary
        if: always()
        run: cat report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/cache/save@v5
        if: always()
        with:
          path: report/night.jsonl
          key: nightly-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Upload the page, with the packs of any failures
        uses: actions/upload-artifact@v6
        if: always()
        with:
          name: nightly-report
          path: |
            report
            !report/previous
