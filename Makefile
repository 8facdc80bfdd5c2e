PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test-weights servers lint test bench

install: .venv/.installed

.venv/.installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/graphshot demo

test-weights: install
	@$(BIN)/python -m tests.support.i3d_weights

servers:
	@bash tests/support/install-servers.sh

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: install test-weights servers
	$(BIN)/python -m pytest $(ARGS)

bench: install test-weights
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	$(BIN)/python -m benchmarks $(ARGS)
