# Every target sets up what it needs in a local virtual environment.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable
PYTEST := $(BIN)/python -m pytest
PARALLEL := --numprocesses=auto --dist=loadfile

.PHONY: demo test test-fake test-sdk test-oldest test-hw lint stress bench ffi kernels clean

demo: $(VENV)/.run
	$(BIN)/doca-py demo

test: test-fake test-sdk test-oldest

test-fake: $(VENV)/.test
	DOCA_PY_BACKEND=fake $(PYTEST) $(PARALLEL) $(PYTEST_ARGS)

# The backend-neutral tests again, through the native binding and the test SDK.
test-sdk: $(VENV)/.test
	$(BIN)/python -m tests.sdk -- $(PYTEST) tests/neutral --dpa-backend=native $(PYTEST_ARGS)

# And once more, on the oldest release with all checks.
test-oldest: $(VENV)/.test
	$(PYTEST) tests/neutral --dpa-backend=fake --dpa-release=2.10 --dpa-checks=all $(PYTEST_ARGS)

# Fails if there is no card.
test-hw: $(VENV)/.test
	$(PYTEST) tests/neutral --dpa-backend=native $(PYTEST_ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pyright --pythonpath $(BIN)/python examples
	$(BIN)/lint-imports
	$(BIN)/lint-imports layers.toml

stress: $(VENV)/.test
	DOCA_PY_BACKEND=fake $(PYTEST) tests/neutral/stress tests/fake --long --timeout=0
	$(BIN)/python -m tests.sdk -- $(PYTEST) tests/neutral/stress --dpa-backend=native --long --timeout=0

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks

ffi: $(VENV)/.run
	$(BIN)/python build_ffi.py

kernels: $(VENV)/.run
	$(BIN)/doca-py build --backend native

clean:
	rm -rf $(VENV) build dist *.egg-info

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.test $(VENV)/.lint $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(INSTALL) ".[$*]"
	touch $@ $(VENV)/.run
