PYTHON ?= python3
BIN := .venv/bin
DIST := dist
DOCKER := docker
HELM := helm
GH := gh
VERSION := $(shell sed -n 's/^__version__ = "\(.*\)"/\1/p' exporter/kube_headroom/__init__.py)

# Tests start the program hundreds of times, and would compile it anew each time.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint test-programs test-long test-lab on-call bench generate lock wheel chart image tag-is-version publish

demo: .venv/.run
	$(BIN)/kube-headroom demo

# Many tests wait for polls and watches, so there are more workers than cores.
test: .venv/.test
	$(BIN)/pytest -q -n 6 --maxschedchunk 1

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs Prometheus, Alertmanager, Helm, actionlint and Chromium on PATH.
test-programs: .venv/.dev
	$(BIN)/pytest -q -n 3 --dist loadgroup -m programs

# Tests that run in real time for about an hour. Needs Prometheus, Alertmanager and Helm on PATH, and the lab.
test-long: .venv/.dev
	$(BIN)/pytest -q -m long

# Needs root and `tests/lab/lab install`.
test-lab: .venv/.dev
	$(BIN)/pytest -q -m lab

# A node with the chart, Prometheus and Alertmanager, to try by hand. Needs root and `tests/lab/lab install`.
on-call: .venv/.dev
	PYTHONPATH=tests $(BIN)/python -m lab.on_call

bench: .venv/.test
	PYTHONPATH=tests $(BIN)/python -m bench $(ONLY)

generate: .venv/.test
	$(BIN)/python scripts/metrics_doc.py
	$(BIN)/python scripts/alerts_doc.py
	$(BIN)/python scripts/policy_schema.py
	$(BIN)/python -m grafana

# One file for every platform and Python. It keeps the versions that still fit; UPGRADE=1 takes the newest.
lock: | $(BIN)/pip
	$(BIN)/pip install -q uv
	$(BIN)/uv pip compile -q pyproject.toml --all-extras --universal --python-version 3.11 --no-header --no-annotate \
	  $(if $(UPGRADE),--upgrade) -o requirements.lock

# IMAGE, SOURCE and TAG are left for the shell to read, quoted, because make would run what is in them.
wheel: .venv/.dev
	$(BIN)/python -m build --wheel --outdir $(DIST)

chart: .venv/.dev
	$(BIN)/python scripts/package_chart.py "$$IMAGE" "$$SOURCE" $(DIST)

image:
	$(DOCKER) build --tag "$${IMAGE:-kube-headroom}:$(VERSION)" .

tag-is-version:
	@test "$$TAG" = v$(VERSION) || { echo "TAG must be v$(VERSION), the version of the code" >&2; exit 1; }

publish: tag-is-version wheel chart
	$(DOCKER) buildx build --platform linux/amd64,linux/arm64 --tag "$$IMAGE:$(VERSION)" \
	  --label "org.opencontainers.image.source=$$SOURCE" --push .
	$(HELM) push $(DIST)/kube-headroom-$(VERSION).tgz "oci://$$IMAGE/charts"
	$(GH) release create v$(VERSION) $(DIST)/kube_headroom-$(VERSION)-py3-none-any.whl --repo "$$SOURCE" --verify-tag \
	  --notes "Read $$SOURCE/blob/v$(VERSION)/CHANGELOG.md before you upgrade."

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml requirements.lock | $(BIN)/pip
	$(BIN)/pip install -q -c requirements.lock -e .
	touch $@

.venv/.test .venv/.dev: .venv/.%: pyproject.toml requirements.lock | $(BIN)/pip
	$(BIN)/pip install -q -c requirements.lock -e '.[$*]'
	touch $@
