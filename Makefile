PYTHON ?= python3
BIN := .venv/bin

.PHONY: serve test soak lint openapi bench constraints

serve: .venv/.runtime
	$(BIN)/clinrank serve

test: .venv/.test
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile -m "not slow"

soak: .venv/.test
	$(BIN)/pytest -m slow

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

openapi: .venv/.runtime
	$(BIN)/python -m clinrank_service.openapi
	$(BIN)/python -m clinrank.core.codes > docs/codes.md

bench: .venv/.bench
	$(BIN)/python -m benchmarks

constraints: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --extra test --extra lint --universal \
		--python-version 3.11 --no-header --no-annotate --quiet -o constraints.txt

INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -c constraints.txt -e

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) .
	@touch $@

.venv/.test .venv/.lint .venv/.bench: .venv/.%: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) '.[$*]'
	@touch $@
