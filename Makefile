PYTHON ?= python3
CORES ?= all
UV ?= uv
BIN := .venv/bin
INSTALLED := .venv/installed

# Without bytecode, every job starts three to four times slower.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: study install quick test lint format reference lock

study: $(INSTALLED)
	@$(BIN)/snakemake --cores $(CORES)

install: $(INSTALLED)

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --dist worksteal

quick: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --dist worksteal -m "not slow"

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile workflow

reference: $(INSTALLED)
	$(BIN)/python -m benchmap.config.reference
	for file in config.yaml profiles/*/config.yaml; do cp $$file src/benchmap/reruns/stock/$$file; done

lock:
	$(UV) pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-annotate --no-header --quiet --output-file requirements.lock

# pip would compile on one core, and the packages' own tests too. Files that do not compile are never imported.
$(INSTALLED): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("benchmap needs Python 3.11 or newer: try make PYTHON=python3.12")'
	@echo "Installing into .venv (a minute or two, once)"
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --no-deps --no-compile --requirement requirements.lock
	@$(BIN)/python -m compileall -qq -j 0 -x '/tests/' .venv/lib || true
	@$(BIN)/pip install --quiet --no-deps --editable .
	@touch $@
