# Each target does its own set-up, in a virtual environment.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
KERNEL := $(shell find ecs_physics/engine/kernel -name '*.[ch]')
C_SOURCES := $(filter-out %/layout.h, $(KERNEL))
INSTALLED := pyproject.toml setup.py $(wildcard tools/*.py) $(KERNEL)

MINUTES ?= 15

# Dozens of tests start a Python, which would compile the library again each time.
unexport PYTHONDONTWRITEBYTECODE

PYTEST := $(BIN)/pytest -q -n auto --dist worksteal

# tests/engine shows that the twin's steps equal the kernel's. These make the other calls on it, through the public API.
TWIN_SAMPLE := $(addprefix tests/, \
	bodies events arrays/test_body_groups.py joints/test_joint_identity.py \
	$(addprefix collision/test_, crowds.py layers.py symmetry.py tiles.py) \
	$(addprefix dynamics/test_, forces.py materials.py sleep.py speed_limit.py) \
	$(addprefix queries/test_, filters.py points.py rays.py rays_brute_force.py) \
	$(addprefix snapshots/test_, machinery_and_pools.py released_samples.py saved_games.py snapshots.py) \
	world) --ignore tests/world/test_memory.py

# The environment has the newest pymunk. These tests use it most, so they also run on the oldest that is allowed.
PYMUNK ?= 6.9.0
PYMUNK_SAMPLE := $(addprefix tests/, \
	engine/test_golden_hashes.py engine/test_kernel_loading.py engine/test_twin_queries.py \
	geometry/test_triangle_interior.py platforms/test_hardened.py snapshots/test_released_samples.py \
	collision/test_crowds.py queries/test_points.py \
	queries/test_rays_brute_force.py geometry/test_vectors.py)
WITH_PYMUNK := PYTHONPATH=$(abspath $(VENV))/pymunk-$(PYMUNK)

# The sanitizer holds freed memory back, and the tests of installing build kernels of their own.
SANITIZED ?= --capture=sys --ignore tests/world/test_memory.py --ignore tests/platforms/test_install.py

.PHONY: demo test test-pymunk lint generated docs bench gauntlet soak sanitize sanitize-threads fuzz machines clean

demo: $(VENV)/with-draw
	$(BIN)/ecs-physics demo

test: lint test-pymunk
	$(PYTEST)
	ECS_PHYSICS_KERNEL=0 $(PYTEST) $(TWIN_SAMPLE)

# Without a kernel, the tests of it would skip and pass.
test-pymunk: $(VENV)/with-dev $(VENV)/pymunk-$(PYMUNK)
	$(WITH_PYMUNK) $(BIN)/python -c "import ecs_physics as e, pymunk; assert e.accelerated and pymunk.version == '$(PYMUNK)'"
	$(WITH_PYMUNK) $(PYTEST) $(PYMUNK_SAMPLE)

lint: $(VENV)/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(C_SOURCES)
	$(BIN)/mypy
	$(BIN)/mypy setup.py tools
	$(BIN)/lint-imports

# The kernel's header and the scene schema follow from declarations in Python.
generated: $(VENV)/with-dev
	$(BIN)/python tools/write_generated.py

docs: $(VENV)/with-dev
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

bench: $(VENV)/with-bench
	$(BIN)/python -m benchmarks $(ROWS)

gauntlet: $(VENV)/with-bench $(VENV)/with-draw
	$(BIN)/python -m benchmarks.gauntlet $(SCENES) $(OPTIONS)

soak: $(VENV)/with-dev
	tests/checked.sh assertions $(abspath $(BIN))/python -W ignore tests/machine/test_state_machine.py $(MINUTES)

sanitize: $(VENV)/with-dev
	tests/checked.sh address $(abspath $(BIN))/python -m pytest -q -n auto $(SANITIZED)

sanitize-threads: $(VENV)/with-dev
	tests/checked.sh threads $(abspath $(BIN))/python -m pytest -q --capture=sys tests/arrays tests/dynamics/test_solver_threads.py

fuzz: $(VENV)/with-fuzz
	for target in scene snapshot; do \
		PYTHONPATH=tests/support $(BIN)/python tests/fuzz.py $$target -max_total_time=$$(( $(MINUTES) * 30 )) || exit 1; \
	done

machines: $(VENV)/with-dev
	PYTHONPATH=tools $(BIN)/python -m machines $(CHECKS)

clean:
	rm -rf $(VENV) site build dist *.egg-info ecs_physics/engine/kernel/*.so

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/pymunk-%: | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps --target $@ pymunk==$*

# The environment outlasts this run, so it gets a kernel even if this run turns that off.
$(VENV)/with-%: $(INSTALLED) | $(BIN)/python
	ECS_PHYSICS_KERNEL=1 $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile --editable ".[$*]"
	$(BIN)/ecs-physics --version
	touch $@
