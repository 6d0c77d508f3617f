# Each target does its own set-up in .venv; only Python 3.11+ and make are needed.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock

# Tests start hundreds of processes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-latent lint format docs lock

demo: .venv/core
	$(BIN)/afterword demo

test: .venv/test
	$(BIN)/python -c "from afterword.models.encoder.prepare import prepare_encoder; prepare_encoder()"
	$(BIN)/pytest --numprocesses auto --dist loadfile $(ARGS)

# These need PyTorch, which on Linux brings several GB of CUDA unless its CPU build is installed first.
test-latent: .venv/dev
	$(MAKE) test ARGS="-m latent $(ARGS)"

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

docs: .venv/dev
	$(BIN)/python -m scripts.reference
	$(BIN)/python -m scripts.surface

# Needs uv.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-header --no-annotate \
		--quiet --output-file requirements.lock

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/test: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --editable ".[test]"
	touch $@ .venv/core

.venv/dev: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --editable ".[dev]"
	touch $@ .venv/core .venv/test
