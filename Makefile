# Needs Python 3.11 or newer. Everything else is installed into .venv.

IS_NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 11))'
PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$name $(IS_NEW_ENOUGH) 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
INSTALL := -m pip install --quiet --disable-pip-version-check
PIP := $(BIN)/python $(INSTALL) --constraint constraints.txt

# glibc spoils freed and fresh memory, so that a kernel which reads it fails.
PYTEST := GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.perturb=165 \
	$(BIN)/python -m pytest --numprocesses auto --dist worksteal

.PHONY: run test test-fast test-checked test-floors lint format peers clusters constraints clean

# Serve the examples. ARGS goes to `beliefd serve`.
run: .venv/has-server
	@echo 'To have the beliefd command in another terminal: . $(CURDIR)/$(BIN)/activate'
	@exec $(BIN)/beliefd serve --examples --http-listen 127.0.0.1:50080 $(ARGS)

# ARGS goes to pytest, here and below. The kernels come first, or each process would compile them.
test: .venv/has-dev
	$(BIN)/python -m beliefd_server.runtime.kernels
	$(PYTEST) $(ARGS)

test-fast: .venv/has-dev
	$(PYTEST) -m 'not slow' $(ARGS)

# With every array and pointer access checked, and the arenas poisoned.
test-checked: export NUMBA_BOUNDSCHECK := 1
test-checked: .venv/has-dev
	$(BIN)/python -m beliefd_server.runtime.kernels
	$(PYTEST) tests/engine tests/temporal tests/learning tests/continuous $(ARGS)

# The quick tests on the lowest versions that we declare.
test-floors: .venv-floors/has-floors
	.venv-floors/bin/python -m beliefd_server.runtime.kernels
	$(subst $(BIN),.venv-floors/bin,$(PYTEST)) -m 'not slow' $(ARGS)

# These compile the kernels anew and use them once, so optimising would not pay.
test-checked test-floors: export NUMBA_OPT := 1

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	PYTHON=$(BIN)/python sh scripts/generate-stubs.sh --check
	$(BIN)/python scripts/generate_openapi.py --check

format: .venv/has-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# The other libraries that the benchmarks race, and that some tests compare answers with.
peers: .venv/has-peers

# Dask and Spark, without which the scorer's tests on them skip. Spark needs Java too.
clusters: .venv/has-clusters

# Pin every dependency to its newest release. Use Python 3.11, so that the pins suit all versions.
constraints:
	$(PYTHON) -m venv --clear .venv-constraints
	.venv-constraints/bin/python -m pip install --quiet --no-compile --editable '.[dev,peers,clusters]'
	echo '# The versions that the Makefile installs. Written by `make constraints`.' >constraints.txt
	.venv-constraints/bin/python -m pip list --format freeze \
		--exclude beliefd --exclude pip --exclude setuptools >>constraints.txt
	rm -rf .venv-constraints

clean:
	rm -rf .venv .venv-* .*_cache dist

$(BIN)/pip:
	@"$(PYTHON)" $(IS_NEW_ENOUGH) 2>/dev/null || \
		{ echo 'beliefd needs Python 3.11 or newer. Name one with PYTHON=/path/to/python.'; exit 1; }
	"$(PYTHON)" -m venv .venv

.venv/has-server: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable .
	@touch $@

.venv/has-dev .venv/has-peers .venv/has-clusters: .venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[$*]'
	@touch $@ .venv/has-server

.venv-floors/has-floors: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m venv --clear $(@D)
	$(BIN)/python scripts/floors.py pyproject.toml >$(@D)/floors.txt
	$(@D)/bin/python $(INSTALL) --requirement $(@D)/floors.txt --editable '.[test]'
	@touch $@
