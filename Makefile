PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
NODE_BIN := $(abspath $(VENV))/node/node_modules/.bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e

.PHONY: demo test lint benchmark noise pango

demo: pango
	$(BIN)/reportgen build configs/demo.toml --out report

test: pango $(VENV)/has-test
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(VENV)/has-test $(VENV)/has-node
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd templates/script && $(NODE_BIN)/biome check --error-on-warnings . && $(NODE_BIN)/tsc --project .

benchmark: pango $(VENV)/has-benchmark
	@sh .ci/apt r-cran-wgcna r-bioc-limma r-bioc-deseq2 r-bioc-gsva r-bioc-consensusclusterplus \
	  libopenblas0-pthread chromium || true
	$(BIN)/python -m benchmarks speed

noise: $(VENV)/has-benchmark
	$(BIN)/python -m benchmarks noise

# Without Pango the build still writes the HTML, so a failure here does not stop it.
pango: $(VENV)/installed
	@if command -v apt-get >/dev/null; then \
	  sh .ci/apt libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 || true; \
	elif ! $(BIN)/python -c 'import weasyprint' >/dev/null 2>&1; then \
	  if command -v brew >/dev/null; then brew install pango || true; \
	  else echo "For the PDF, install your system's Pango, as in: sudo dnf install pango"; fi; \
	fi

$(VENV)/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
	  || { echo "reportgen needs Python 3.11 or later: make PYTHON=python3.11"; exit 1; }
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || sh .ci/apt python3-venv
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) .
	@touch $@

$(VENV)/has-node: Makefile $(VENV)/installed
	@command -v npm >/dev/null || sh .ci/apt npm
	npm install --silent --no-package-lock --prefix $(VENV)/node typescript@7.1.2 @biomejs/biome@2.6.12
	@touch $@

$(VENV)/has-%: $(VENV)/installed
	$(INSTALL) '.[$*]'
	@touch $@
