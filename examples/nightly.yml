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
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install the game's libraries, and simreplay among them
        run: pip install -r requirements.txt
      # The ledger is all that is needed to tell what is new or fixed.
      - uses: actions/cache/restore@v4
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
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: report/night.jsonl
          key: nightly-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Upload the page, with the packs of any failures
        uses: actions/upload-artifact@v4
        if: always()
        with:
          name: nightly-report
          path: |
            report
            !report/previous
