PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/pip install --quiet
# Each core takes whole files, so that a file's fixtures are made once.
PYTEST := pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo test lint test-oldest

demo: .venv/installed
	$(BIN)/myotag demo -o demo

test: .venv/installed-test
	$(BIN)/$(PYTEST) $(TESTS)

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The tests under the lowest version of each library that pyproject.toml admits. PYTHON must be 3.11.
test-oldest: $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(PYTHON) .venv/oldest
	$(BIN)/uv pip install --python .venv/oldest --only-binary :all: --no-binary myotag --resolution lowest-direct -e ".[test]"
	.venv/oldest/bin/$(PYTEST) $(TESTS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/pip install --quiet uv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(INSTALL) -e .
	touch $@

.venv/installed-test: .venv/installed
	$(INSTALL) -e ".[test,lint]"
	touch $@
