PYTHON ?= python3
BIN := .venv/bin
# Photographs for `make bench`: a folder with kodak/, large/, photos/ and screens/ in it.
IMAGES ?= images

.PHONY: run test lint bench wheel-check system-libraries

run: system-libraries .venv/installed
	$(BIN)/imgsvd-gui

test: system-libraries .venv/installed-dev
	$(BIN)/python -m pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict imgsvd
	$(BIN)/lint-imports --no-cache

bench: system-libraries .venv/installed-dev
	$(BIN)/pip install --quiet --editable '.[bench]'
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks "$(IMAGES)" $(ONLY)

wheel-check: system-libraries .venv/installed-dev
	bash .ci/check-wheel

$(BIN)/pip: | system-libraries
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("imgsvd needs Python 3.11 or newer: make PYTHON=python3.12 run")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable '.[dev]'
	touch $@ .venv/installed

system-libraries:
	@PYTHON='$(PYTHON)' bash .ci/install-system-libraries
