# Every target sets up what it needs in .venv, given only Python 3.11 or newer.
PYTHON ?= python3
BIN := .venv/bin
# Without bytecode, each process that a test starts would parse the libraries anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint bench installs slurm-test oldest newest

run: .venv/.ready
	@$(BIN)/brainless-console run weight-scale --console

test: .venv/.ready-dev
	$(BIN)/pytest -n auto $(TESTS)

lint: .venv/.ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.ready
	@$(BIN)/python -m tests.benchmarks.matrix

# Installs the last commit in every way that a user might. Root's tests need a PUBLIC_PYTHON that any user may run.
installs: .venv/.ready-dev $(BIN)/uv
	$(BIN)/pytest tests/packaging/installs.py

# Runs on a real SLURM, which it starts on loopback. It needs root and Debian's slurm-wlm, munge and iproute2.
slurm-test: .venv/.ready-dev
	tests/slurm/cluster.sh run $(BIN)/pytest $(or $(TESTS),tests/slurm/real.py)

# The tests, on the lowest or the highest versions that pyproject.toml allows. PYTHON chooses the interpreter.
oldest: RESOLUTION := lowest-direct
newest: RESOLUTION := highest
oldest newest: $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --seed --python $(PYTHON) .venv/$@
	$(BIN)/uv pip install --python .venv/$@ --resolution $(RESOLUTION) --editable '.[cluster,mnist,pictures,reports]'
	$(BIN)/uv pip install --python .venv/$@ --editable '.[test]'
	.venv/$@/bin/pytest -n auto $(TESTS)

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check pexpect pipx uv

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	@$(PYTHON) -m venv .venv

.venv/.ready: pyproject.toml | $(BIN)/pip
	@echo "Installing into .venv; this takes about a minute, once." >&2
	@$(BIN)/pip install --quiet --disable-pip-version-check --editable . >&2
	@touch $@

.venv/.ready-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --no-compile --editable '.[dev]'
	@touch $@ .venv/.ready
