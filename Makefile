PYTHON ?= python3
BIN := .venv/bin
ENV := .venv/installed

.PHONY: demo test lint benchmark docs

demo: $(ENV)
	$(BIN)/dataeff run quickstart --registry demo.json
	$(BIN)/dataeff leaderboard --registry demo.json --out demo.html
	@echo "Open demo.html for the same leaderboard as a page."

test: $(ENV)
	$(BIN)/pytest -n 2

lint: $(ENV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(ENV)
	$(BIN)/python benchmarks/run.py

# Rewrites the parts of the docs that come from registry.json.
docs: $(ENV)
	$(BIN)/python docs/generate.py

$(ENV): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@
