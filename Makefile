# Every target sets up what it needs in .venv, given only Python 3.11 or newer.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench

run: .venv/.ready
	@$(BIN)/brainless-console run weight-scale --console

test: .venv/.ready-dev
	$(BIN)/pytest -n auto

lint: .venv/.ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.ready
	@$(BIN)/python -m tests.benchmarks.matrix

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	@$(PYTHON) -m venv .venv

.venv/.ready: pyproject.toml | $(BIN)/pip
	@echo "Installing into .venv; this takes about a minute, once." >&2
	@$(BIN)/pip install --quiet --disable-pip-version-check --editable . >&2
	@touch $@

.venv/.ready-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/.ready
