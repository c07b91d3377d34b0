PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint figures

demo: .venv/installed
	-$(BIN)/station voice install
	$(BIN)/station demo

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 3 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

figures: .venv/installed-dev .venv/peers
	$(INSTALL) --editable '.[peers]'
	$(BIN)/python -m benchmarks

# Apart, since nyxus brings pandas, which sqlite-utils would then load in every process that is timed.
.venv/peers: | $(BIN)/pip
	$(INSTALL) --target $@ nyxus

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	touch $@

.venv/installed-train: .venv/installed-dev
	$(INSTALL) --editable '.[train]'
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[dev,micromanager,cluster]'
	touch $@ .venv/installed
