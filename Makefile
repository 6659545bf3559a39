# Each target builds the environment that it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin
PACKAGES := cli engine playback playtest sample_game statediff
C_SOURCES := $(wildcard statediff/capture/c/* playback/file/c/*)

.PHONY: demo test test-rest test-ce test-no-posix lint benchmark

# Or each of the tests' processes would start a thread of numpy's for every core.
test test-rest test-ce test-no-posix: export OPENBLAS_NUM_THREADS = 1

demo: .venv/.installed
	$(BIN)/sim demo

# The tests start thousands of processes, and none should have to compile the tool.
test: lint
	$(BIN)/python -m compileall -q $(PACKAGES)
	$(BIN)/pytest -q -n auto --dist worksteal

# All that `test` leaves out: the slow tests, and the other cases of those that it samples.
test-rest: .venv/.installed-dev
	$(BIN)/python -m compileall -q $(PACKAGES)
	$(BIN)/pytest -q -n auto --dist worksteal --cases=rest

# With what Windows lacks taken away from our code, in every process. TESTS=... picks some.
test-no-posix: .venv/.installed-dev
	$(BIN)/python -m compileall -q $(PACKAGES)
	PYTHONPATH="$(CURDIR)/tests/no_posix" $(BIN)/pytest -q -n auto --dist worksteal --cases=all $(TESTS)

# What leans on pygame or pymunk, again beside pygame-ce and pymunk 6, installed as the docs say.
test-ce:
	$(PYTHON) -m venv .venv-ce
	.venv-ce/bin/pip install --quiet pygame-ce pymunk==6.11.1 pytest pytest-xdist 'setuptools>=82'
	.venv-ce/bin/pip install --quiet click numpy pillow psutil pymunk xxhash zstandard
	.venv-ce/bin/pip install --quiet --no-deps --editable .
	.venv-ce/bin/python -c 'import pygame, pymunk; assert pygame.IS_CE and pymunk.version < "7"'
	.venv-ce/bin/pytest -q -n auto --dist worksteal --cases=all tests/statediff tests/engine/hosts/script tests/engine/shims tests/engine/input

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

.venv/.installed: pyproject.toml setup.py $(C_SOURCES)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "simreplay needs Python 3.11 or later. Run make PYTHON=/path/to/it.")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
