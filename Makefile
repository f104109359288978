PYTHON ?= python3
BIN := .venv/bin
ENV := .venv/installed
CPU_INDEX :=

.PHONY: demo test lint benchmark docs

# On Linux, torch from PyPI brings gigabytes of CUDA libraries. `make demo TORCH_INDEX=` takes it all the same.
TORCH_INDEX ?= $(if $(filter Linux,$(shell uname -s)),https://download.pytorch.org/whl/cpu)

demo: CPU_INDEX = $(TORCH_INDEX)
demo: $(ENV)
	$(BIN)/dataeff run quickstart --registry demo.json
	$(BIN)/dataeff leaderboard --registry demo.json --out demo.html
	@echo "Open demo.html for the same leaderboard as a page."

test: $(ENV)
	$(BIN)/pytest -n 2 --dist worksteal

lint: $(ENV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(ENV)
	$(BIN)/python benchmarks/run.py

# Rewrites the parts of the docs that come from registry.json and the code.
docs: $(ENV)
	$(BIN)/python docs/generate.py

INSTALL_CPU_TORCH = \
	$(BIN)/pip install --quiet -c constraints.txt --no-deps --retries 1 --timeout 15 --index-url $(CPU_INDEX) torch \
	|| echo "The CPU build of torch cannot be had. Installing the usual one, which on Linux is several GB."

$(ENV): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(if $(CPU_INDEX),$(INSTALL_CPU_TORCH))
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@
