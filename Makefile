PYTHON ?= python3
BIN := .venv/bin
# PyTorch's build without 5 GB of CUDA. `make install CPU_TORCH=` takes the usual build anyway.
CPU_TORCH ?= https://download.pytorch.org/whl/cpu

.PHONY: install demo test-weights servers lint test bench

install: .venv/.installed

.venv/.installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	@if [ -n "$(CPU_TORCH)" ] && [ "$$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1; then \
		$(BIN)/python -c 'import urllib.request as r; r.urlopen("$(CPU_TORCH)/torch/", timeout=5)' 2>/dev/null \
		&& $(BIN)/python -m pip install --quiet --index-url $(CPU_TORCH) "torch<3" torchvision \
		|| echo "PyTorch's CPU build cannot be had, so the usual one is installed."; \
	fi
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
