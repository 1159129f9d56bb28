# Each target sets up what it needs in .venv. Only Python 3.11 or later has to be there already.

VENV ?= .venv
BIN := $(VENV)/bin
SUITABLE := import sys; sys.exit(sys.version_info < (3, 11))
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c '$(SUITABLE)' 2>/dev/null && echo $$python && break; done)
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --quiet \
	--no-compile -c constraints.txt

# Tests start many processes, and each would otherwise compile every module that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo test test-fleet fleet-up fleet-down lint format pins reference typescript

help:
	@echo "make demo        see an agent remember a customer, and prove what it was told"
	@echo "make test        the linters and every test (ARGS=... goes to pytest)"
	@echo "make test-fleet  only the tests on real Kafka, Redis and ClickHouse, which need Java"
	@echo "make fleet-up    start those three servers on loopback; make fleet-down stops them"
	@echo "make lint        ruff, strict mypy and the import rules"
	@echo "make format      let ruff mend what it can"
	@echo "make pins        write constraints.txt again (ARGS=--upgrade for the newest versions)"
	@echo "make reference   write docs/reference again, after a change to a call, command or setting"
	@echo "make typescript  generate the TypeScript client's types again, after a change to the API"

demo: $(VENV)/.installed
	@$(BIN)/afterlog demo

ifdef ARGS
test: lint
	$(BIN)/python -m pytest $(ARGS)
else
# Tests spend much of their time waiting for stores, so the parts run side by side.
test: $(VENV)/.installed-dev
	@$(MAKE) --no-print-directory --keep-going -j 4 $(PARTS:%=report-%)
endif

# Between them the parts hold every test: `rest` is whatever the others leave. The fleet
# takes the longest, so the others give way to it.
PARTS := fleet commands behaviour rest lint
COMMANDS := tests/docs tests/cli tests/packaging tests/clients
BEHAVIOUR := tests/behaviour tests/embedded tests/http
PYTEST := $(BIN)/python -m pytest -q -p no:cacheprovider
WITH_FLEET = $(shell grep -rl --include=*.py mark.fleet tests | cut -d/ -f1,2 | sort -u)
part-fleet = $(PYTEST) -m fleet $(WITH_FLEET)
part-commands = nice $(PYTEST) -m "not fleet" $(COMMANDS)
part-behaviour = nice -n 4 $(PYTEST) -m "not fleet" $(BEHAVIOUR)
part-rest = nice $(PYTEST) -m "not fleet" $(addprefix --ignore=,$(COMMANDS) $(BEHAVIOUR))
part-lint = MAKEFLAGS= nice $(MAKE) --no-print-directory lint VENV=$(VENV)

report-%:
	@$(part-$*) > $(VENV)/$*.log 2>&1; code=$$?; echo "== $*"; cat $(VENV)/$*.log; exit $$code

test-fleet: $(VENV)/.installed-dev
	$(BIN)/python -m pytest -m fleet $(ARGS)

fleet-up fleet-down: fleet-%: $(VENV)/.installed
	@$(BIN)/python -m deploy.local $* $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p afterlog
	$(BIN)/lint-imports

format: $(VENV)/.installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# Universal, so that the pins hold on every platform and every supported Python.
pins: | $(BIN)/pip
	$(INSTALL) uv
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt $(ARGS)

reference: $(VENV)/.installed
	$(BIN)/python -m docs.reference.generate

typescript: $(VENV)/.installed
	cd clients/typescript && npm install --no-audit --no-fund --loglevel=error && \
		PATH="$(abspath $(BIN)):$$PATH" npm run --silent generate

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Afterlog into $(VENV). The first time takes a minute or two."
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Afterlog and its tools into $(VENV). The first time takes a minute or two."
	$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/.installed

# An environment that uv made has no pip. It is given one, and otherwise left as it is.
$(BIN)/pip:
	@test -x $(BIN)/python || "$(PYTHON)" -c '$(SUITABLE)' 2>/dev/null || { \
		echo "Afterlog needs Python 3.11 or later. Name one with PYTHON=/path/to/python."; exit 1; }
	test -x $(BIN)/python || "$(PYTHON)" -m venv $(VENV)
	@test -x $@ || $(BIN)/python -m ensurepip --default-pip
