PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-quick coverage lint hooks bench docs

demo: .venv/base
	$(BIN)/xcskit learn --seed 0 --fresh -o demo.xcskit.json

test: .venv/dev
	$(BIN)/pytest -q -n auto --dist loadfile

test-quick: .venv/dev
	$(BIN)/pytest -q -n auto --dist loadfile --ignore tests/integration -m "not slow"

# Compiled code is invisible to coverage, so a second run has the kernels as plain Python.
coverage: .venv/dev
	$(BIN)/coverage erase
	$(BIN)/coverage run -m pytest -q -n auto --dist loadfile
	NUMBA_DISABLE_JIT=1 $(BIN)/coverage run -m pytest -q -n auto --dist loadfile \
		--ignore tests/integration -m "not requires_jit"
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report

hooks: .venv/dev
	$(BIN)/pre-commit install

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make bench ONLY="layered xcs" DATA=directory
bench: .venv/bench
	$(BIN)/python -m benchmarks $(ONLY) $(if $(DATA),--data $(DATA))

docs: .venv/docs
	$(BIN)/mkdocs build --strict

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev .venv/bench .venv/docs: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$(@F)]"
	touch $@ .venv/base
