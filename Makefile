PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PORT ?= 8000
WORKERS ?= 2

# The tests start many processes, and each would otherwise compile the whole project again.
unexport PYTHONDONTWRITEBYTECODE

# Without Node, the tests that need it skip.
NODE_PACKAGES := $(if $(shell command -v npm),tests/node/node_modules/.installed)

.PHONY: demo serve test lint pictures requirements

demo: $(VENV)/.installed ## Serve the demo, with its own data
	GOLDEN_DATA_DIR="$${GOLDEN_DATA_DIR:-.golden/demo}" $(BIN)/goldenapp serve --demo --port $(PORT)

serve: $(VENV)/.installed ## Serve an empty app
	$(BIN)/goldenapp serve --port $(PORT)

test: $(VENV)/.installed-dev $(NODE_PACKAGES) ## On SQLite; with DATABASE_URL and REDIS_URL, on PostgreSQL and Redis
	$(BIN)/pytest -n $(WORKERS) --dist worksteal $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/djlint --check --quiet templates
	! LC_ALL=C.UTF-8 grep -rnE '^.{121}' templates
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run

pictures: $(VENV)/.installed-dev ## Follow the tutorial in Chromium, and take the docs' pictures on the way
	GOLDEN_PICTURES=docs/pictures $(BIN)/pytest tests/browser/test_tutorial.py

requirements: ## Pin what pyproject.toml asks for; needs uv
	uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate pyproject.toml -o requirements.txt
	uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate --group dev -c requirements.txt -o requirements-dev.txt

tests/node/node_modules/.installed: tests/node/package.json tests/node/package-lock.json
	cd tests/node && npm ci --loglevel=error
	touch $@

$(VENV)/.installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Golden needs Python 3.11 or later: make PYTHON=python3.12 ...")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-deps -r requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed requirements-dev.txt
	$(BIN)/pip install --quiet --no-deps --no-compile -r requirements-dev.txt
	touch $@
