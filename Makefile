PYTHON ?= python3
SEED ?= 1
BIN := .venv/bin
# As an installed wheel is, even where Python is told to write no bytecode.
COMPILE := $(BIN)/python -m compileall -q orchestrator worker agents contract migrations
export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo test lint benchmarks chaos constraints

demo: .venv/installed
	$(BIN)/python examples/copy_models.py
	BENCHFLEET_HOME=.demo $(BIN)/benchfleet run examples/demo.yaml
	@echo "The results are stored. See them with: BENCHFLEET_HOME=.demo $(BIN)/benchfleet results"

test: .venv/installed
	$(BIN)/python -m tests.support.install_parts
	$(COMPILE)
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Run these on an idle machine. Each exits 1 when it misses its target.
benchmarks: .venv/installed
	$(BIN)/python -m tests.support.install_parts
	$(COMPILE)
	@status=0; for file in benchmarks/[a-z]*.py; do \
		echo "== $$file"; $(BIN)/python -m benchmarks.$$(basename $$file .py) || status=1; \
	done; exit $$status

chaos: .venv/installed
	$(BIN)/python -m tests.support.install_parts
	$(COMPILE)
	$(BIN)/python -m tests.chaos --seed $(SEED)

constraints:
	$(BIN)/pip list --format freeze --exclude benchfleet --exclude pip --exclude setuptools | sed 's/+cpu$$//' > constraints.txt

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
