# Copy to .github/workflows/report.yml in the repository that holds your study.
# Set the repository variable REPORTGEN_SOURCE to reportgen's git address with a tag or commit:
# git+https://HOST/OWNER/reportgen.git@TAG
name: Report
on: [push, workflow_dispatch]
permissions:
  contents: read
jobs:
  report:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          lfs: true
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install
        env:
          REPORTGEN_SOURCE: ${{ vars.REPORTGEN_SOURCE }}
        run: |
          sudo apt-get update
          sudo apt-get install -y libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
          pip install "$REPORTGEN_SOURCE"
      - name: Build
        run: |
          SOURCE_DATE_EPOCH="$(git log -1 --format=%ct)"
          export SOURCE_DATE_EPOCH
          reportgen build spec.toml --out report --strict
      # A build that fails on a caution has still written its report.
      - name: Show the summary
        if: always() && hashFiles('report/results.json') != ''
        run: cat report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: always() && hashFiles('report/results.json') != ''
        with:
          name: report
          path: report
