PYTHON ?= python3
BIN := .venv/bin
PACKAGES := app checks client connections schemas sinks streams
BENCH_VENV ?= build/bench
INSTALLED := .venv/installed

# Tests start hundreds of processes, each of which would otherwise compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-fetching bench-tenants quick lint chaos simulate erasures upgrade bench lock

demo: $(INSTALLED)
	$(BIN)/evidence demo

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 3 --dist loadfile $(ARGS)

test-fetching: $(INSTALLED)
	$(BIN)/pytest -m fetches $(ARGS)

bench-tenants: $(INSTALLED)
	$(BIN)/python -m benchmarks.tenants $(ARGS)

quick: $(INSTALLED)
	$(BIN)/pytest --quick --numprocesses 2 --dist loadfile -q -rfE $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

chaos: $(INSTALLED)
	$(BIN)/python -m tests.chaos $(ARGS)

erasures: $(INSTALLED)
	ERASURE_SEEDS=100 $(BIN)/pytest -m long tests/audit/test_erasure_property.py $(ARGS)

simulate: $(INSTALLED)
	$(BIN)/python -m tests.simulator $(ARGS)

upgrade: $(INSTALLED)
	$(BIN)/python -m tests.upgrade $(ARGS)

# In an environment of its own, because the peers need other versions of what the tests use.
bench:
	$(PYTHON) -m venv $(BENCH_VENV)
	grep -v -E '^(pydantic|confluent-kafka)' requirements.lock > $(BENCH_VENV)/constraints.txt
	$(BENCH_VENV)/bin/pip install --quiet --constraint $(BENCH_VENV)/constraints.txt \
		--editable . --requirement benchmarks/requirements.txt
	$(BENCH_VENV)/bin/python -m benchmarks.speed $(ARGS)

# Needs uv. Only maintainers run it.
lock:
	uv pip compile --quiet --universal --no-header --no-annotate --python-version 3.11 --extra dev \
		--output-file requirements.lock pyproject.toml

# Editors and mypy find a package by its folder's name, so build/src shows ours under the names that they install as.
$(INSTALLED): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --no-deps --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	@mkdir -p build/src/evidence_ledger
	@for package in $(PACKAGES); do ln -sfn ../../../$$package build/src/evidence_ledger/$$package; done
	@for site in .venv/lib/*/site-packages; do echo "$(CURDIR)/build/src" > $$site/evidence_ledger_src.pth; done
	@touch $@
