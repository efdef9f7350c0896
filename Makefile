PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# napari's tests open a window: on a virtual screen, if there is one.
SCREEN := $(if $(shell command -v xvfb-run),xvfb-run --auto-servernum -s "-screen 0 1280x1024x24")

.PHONY: demo test lint docs check-install dev

demo: .venv/.installed  ## Set up, then split a sample photo into classes and regions.
	$(BIN)/huecut demo

test: dev
	$(SCREEN) $(BIN)/pytest -n auto --dist loadfile

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: dev  ## Build the API reference from the docstrings. Any warning fails it.
	$(BIN)/python -m tools.api_reference build/reference

check-install: dev  ## Install from a wheel and from git, away from the checkout, and run.
	bash .ci/check-install $(BIN)/python

dev: .venv/.developing

$(BIN)/python:
	@$(PYTHON) -c '' 2>/dev/null || { echo "$(PYTHON) is missing: install it, or give another" \
	  "as PYTHON=. On 3.15, pip compiles scikit-image for some minutes." >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[web]"
	touch $@

.venv/.developing: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/.installed
