# Copy to .gitlab-ci.yml in the repository that holds your study.
# Set the CI/CD variable REPORTGEN_SOURCE to reportgen's git address with a tag or commit:
# git+https://HOST/OWNER/reportgen.git@TAG
report:
  image: python:3.13-slim
  before_script:
    - apt-get update
    - apt-get install -y git git-lfs libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
    - git config --global --add safe.directory "$CI_PROJECT_DIR"
    - git lfs install --local
    - git lfs pull
    - pip install "$REPORTGEN_SOURCE"
  script:
    - export SOURCE_DATE_EPOCH="$(date -d "$CI_COMMIT_TIMESTAMP" +%s)"
    - reportgen build spec.toml --out report --strict
  # Runs after a failure too: a build that fails on a caution has still written its report.
  after_script:
    - if [ -f report/results.json ]; then cat report/summary.md; fi
  # Built, with cautions: shown as a warning.
  allow_failure:
    exit_codes: 3
  artifacts:
    when: always
    paths:
      - report/
