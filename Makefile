PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test test-all lint wheel benchmark

demo: .venv/.core
	mkdir -p out
	$(BIN)/forage-irl demo --report out/demo.html

test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal -m "not slow"

test-all: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

wheel:
	$(PYTHON) -m scripts.check_wheel

benchmark: .venv/.dev
	$(BIN)/python -m scripts.benchmark

.venv/.core: pyproject.toml .python-version
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

# Most of torch is never imported, so it is not compiled ahead.
.venv/.dev: .venv/.core
	$(BIN)/pip install -q --no-compile -e '.[dev]'
	touch $@
