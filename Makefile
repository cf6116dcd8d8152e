PYTHON ?= python3
BIN := .venv/bin
# The release that the agent tests are run against.
TORCH ?= torch==2.13.0

.PHONY: demo test lint wheel benchmark

demo: .venv/.core
	mkdir -p out
	$(BIN)/forage-irl demo --report out/demo.html

test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

wheel: .venv/.dev
	$(BIN)/python -m scripts.check_wheel

benchmark: .venv/.dev
	TORCH='$(TORCH)' $(BIN)/python -m scripts.benchmark

.venv/.core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/.dev: .venv/.core
	$(BIN)/pip install -q '$(TORCH)'
	$(BIN)/pip install -q -e '.[dev]'
	touch $@
