# Each target builds the environment that it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin
PACKAGES := cli engine playback playtest sample_game statediff
OTHER_PYTHONS ?= python3.12 python3.13 python3.14
WINDOWS_PYTHON ?= 3.11
C_SOURCES := $(wildcard statediff/capture/c/* playback/file/c/* engine/maths/c/*)

.PHONY: demo test test-rest test-ce test-asan test-pythons windows test-windows lint benchmark

# Or each of the tests' processes would start a thread of numpy's for every core.
test test-rest test-ce test-asan test-pythons test-windows: export OPENBLAS_NUM_THREADS = 1

demo: .venv/.installed
	$(BIN)/sim demo

# The tests start thousands of processes, and none should have to compile the tool.
test: lint
	$(BIN)/python -m compileall -q $(PACKAGES)
	$(BIN)/pytest -q -n auto --dist worksteal

# All that `test` leaves out: the slow tests, and the other cases of those that it samples.
test-rest: .venv/.installed-dev
	$(BIN)/python -m compileall -q $(PACKAGES)
	$(BIN)/pytest -q -n auto --dist worksteal --cases=$(or $(CASES),rest)

# Windows' CPython under Wine, with a wheel that it built. Leaves .wine/sim and .wine/python.
windows: .venv/.installed-dev
	tests/windows/install.sh $(WINDOWS_PYTHON) $(PACKAGES)

# The quick tests under Wine, or TESTS=... They run in a copy, since pytest's caches hold paths.
test-windows: windows
	rm -rf .wine/checkout && mkdir .wine/checkout
	git ls-files -co --exclude-standard | tar -cT - --ignore-failed-read | tar -xC .wine/checkout
	cd .wine/checkout && ../python -m pytest -q -n auto --dist worksteal --ignore=tests/windows $(TESTS)

# What leans on pygame or pymunk, again beside pygame-ce and pymunk 6, installed as the docs say.
test-ce:
	$(PYTHON) -m venv .venv-ce
	.venv-ce/bin/pip install --quiet pygame-ce pymunk==6.11.1 mpmath pytest pytest-xdist 'setuptools>=82'
	.venv-ce/bin/pip install --quiet click coverage numpy pillow psutil pymunk xxhash zstandard
	.venv-ce/bin/pip install --quiet --no-deps --editable .
	.venv-ce/bin/python -c 'import pygame, pymunk; assert pygame.IS_CE and pymunk.version < "7"'
	.venv-ce/bin/pytest -q -n auto --dist worksteal tests/statediff tests/engine/hosts/script tests/engine/shims \
	  tests/engine/input tests/engine/maths tests/playback/diagnosis/restoring $(addprefix --ignore=tests/engine/shims/,files test_network.py test_programs.py test_threads.py)
	.venv-ce/bin/pytest -q -n auto --cases=all tests/engine/shims/test_pygame_suite.py

# The C extensions under AddressSanitizer and UBSan, built into a copy of the package. It needs GCC.
# Python frees little at its exit, so leaks are left to tests/statediff/test_safety.py.
test-asan: SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
test-asan: .venv/.installed-dev
	scratch=$$(mktemp -d) && trap 'rm -r "$$scratch"' EXIT && \
	mkdir "$$scratch/simreplay" && cp -r $(PACKAGES) "$$scratch/simreplay" && \
	SIMREPLAY_REQUIRE_C=1 CC=gcc CFLAGS="$(SANITIZE) -g -Wall -Wextra -Werror" LDFLAGS="$(SANITIZE)" \
	  $(BIN)/python setup.py -q build_ext --force --build-lib "$$scratch" --build-temp "$$scratch/c" && \
	export PYTHONPATH="$$scratch" PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0 && \
	preload="$$(gcc -print-file-name=libasan.so) libstdc++.so.6" && \
	LD_PRELOAD="$$preload" $(BIN)/python -c \
	  "from simreplay.statediff.capture import _walker; assert '$$scratch' in _walker.__file__" && \
	LD_PRELOAD="$$preload" $(BIN)/pytest -q -n auto --dist worksteal --capture=sys \
	  $(or $(TESTS),tests/statediff tests/engine/maths tests/test_fuzzing.py)

# The walker reads objects where each Python keeps them. One that is not found fails only in CI.
test-pythons:
	set -e; for python in $(OTHER_PYTHONS); do \
	  if ! $$python -c '' 2>/dev/null; then echo "$$python is not found."; [ -z "$$CI" ]; continue; fi; \
	  venv=.venv-$$(basename $$python); $$python -m venv $$venv; \
	  SIMREPLAY_REQUIRE_C=1 $$venv/bin/pip install --quiet --no-compile --editable . pytest pytest-xdist; \
	  threads=; [ $$python != $(lastword $(OTHER_PYTHONS)) ] || threads=tests/engine/shims/test_threads.py; \
	  $$venv/bin/pytest -q -n auto --dist worksteal $(or $(TESTS),tests/statediff $$threads); \
	done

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
