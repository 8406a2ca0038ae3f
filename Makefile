PYTHON ?= python3
BIN := .venv/bin

# Tests start the program hundreds of times, and would compile it anew each time.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint test-programs test-lab bench generate

demo: .venv/.run
	$(BIN)/kube-headroom demo

# Most of the time goes to waiting for child processes, so there are more workers than cores.
test: .venv/.test
	$(BIN)/pytest -q -n 4

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs Prometheus, Alertmanager, Helm and Chromium on PATH.
test-programs: .venv/.dev
	$(BIN)/pytest -q -n 3 --dist loadgroup -m programs

# Needs root and `tests/lab/lab install`.
test-lab: .venv/.dev
	$(BIN)/pytest -q -m lab

bench: .venv/.test
	PYTHONPATH=tests $(BIN)/python -m bench $(ONLY)

generate: .venv/.test
	$(BIN)/python scripts/metrics_doc.py
	$(BIN)/python scripts/policy_schema.py
	$(BIN)/python -m grafana

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/.test .venv/.dev: .venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[$*]'
	touch $@
