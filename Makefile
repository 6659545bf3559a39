# Each target builds the environment that it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin
PACKAGES := cli engine playback sample_game statediff

.PHONY: demo test lint benchmark

demo: .venv/.installed
	$(BIN)/sim demo

test: lint
	$(BIN)/pytest -q -n auto

# mypy needs the package under its own name, so it runs beside a link `simreplay` to the checkout.
lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	scratch=$$(mktemp -d) && trap 'rm -r "$$scratch"' EXIT && cd "$$scratch" && \
	ln -s "$(CURDIR)" simreplay && \
	"$(CURDIR)/$(BIN)/mypy" --config-file simreplay/pyproject.toml $(PACKAGES:%=-p simreplay.%)

benchmark: .venv/.installed
	$(BIN)/python benchmarks/overhead.py

.venv/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "simreplay needs Python 3.11 or later. Run make PYTHON=/path/to/it.")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
