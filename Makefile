PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test lint settings

demo: $(INSTALLED)
	$(BIN)/vision-memory demo

test: $(INSTALLED)
	$(BIN)/pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites the sample YAML and the settings page from settings.py.
settings: $(INSTALLED)
	$(BIN)/python docs/make_settings.py

$(INSTALLED): pyproject.toml setup.py CMakeLists.txt $(wildcard msg/* srv/*)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo "Installing into .venv and compiling the ROS interfaces; this takes a few minutes, once."
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
