PYTHON ?= python3
BIN := .venv/bin
ENV := .venv/installed
BACKEND :=

.PHONY: demo test quick lint benchmark docs site

# On Linux, pip's torch brings gigabytes of CUDA libraries. `make demo TORCH_BACKEND=` takes it all the same.
TORCH_BACKEND ?= $(if $(filter Linux,$(shell uname -s)),cpu)

demo: BACKEND = $(TORCH_BACKEND)
demo: $(ENV)
	$(BIN)/dataeff run quickstart --registry demo.json
	@$(BIN)/dataeff leaderboard --registry demo.json --out demo.html
	@echo
	@echo "demo.html has this leaderboard as a web page. '. $(BIN)/activate' puts dataeff on your path."
	@echo
	@echo "If you have a method to test, start from a package that already works:"
	@echo "  $(BIN)/dataeff new-plugin my-head --kind head"
	@echo "If you have a few labels, predict the rest. Your own file goes in place of this one:"
	@echo "  $(BIN)/dataeff predict -d examples/wines.csv --out predictions.csv"
	@echo "If you publish a leaderboard, write the page of your results beside the shipped ones:"
	@echo "  $(BIN)/dataeff leaderboard --registry demo.json --reference --out leaderboard.html"

test: $(ENV)
	$(BIN)/pytest -n 2 --dist worksteal

quick: $(ENV)
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow and not workers"

lint: $(ENV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(ENV)
	$(BIN)/python benchmarks/run.py

# Rewrites the tables and pictures of the docs that come from registry.json.
docs: $(ENV)
	$(BIN)/python docs/generate.py

# Builds the manual into build/manual, with the API reference and the reference results.
site: $(ENV)
	$(BIN)/mkdocs build --strict

# uv knows where PyTorch keeps each build.
INSTALL_TORCH = \
	$(BIN)/pip install --quiet -c constraints.txt uv \
	&& $(BIN)/uv pip install --quiet --python .venv -c constraints.txt --no-deps --torch-backend $(BACKEND) torch \
	|| echo "The $(BACKEND) build of torch cannot be had. Installing the usual one, which on Linux is several GB."

$(ENV): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(if $(BACKEND),$(INSTALL_TORCH))
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@
