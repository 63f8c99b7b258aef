# Each target does its own set-up, in a virtual environment.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := pyproject.toml setup.py $(wildcard ecs_physics/engine/kernel/*.[ch])

.PHONY: demo test lint bench clean

demo: $(VENV)/with-draw
	$(BIN)/ecs-physics demo

test: lint
	$(BIN)/pytest -q -n auto
	ECS_PHYSICS_KERNEL=0 $(BIN)/pytest -q -n auto -m "not once"

lint: $(VENV)/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/with-bench
	$(BIN)/python -m benchmarks $(ROWS)

clean:
	rm -rf $(VENV) build dist *.egg-info ecs_physics/engine/kernel/*.so

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/with-%: $(INSTALLED) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@
