name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13", "3.14"]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          # The last is the one tested. A test of installing builds the kernel on 3.12 and loads it on 3.11.
          python-version: |
            3.11
            3.12
            ${{ matrix.python }}
      # It runs every test on the newest pymunk, and a sample on the oldest.
      - run: make test

  # The Makefile is for POSIX systems, and the lint gives the same answers everywhere, so these run pytest directly.
  test-elsewhere:
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install --editable ".[dev]"
      # Without a kernel, the tests of it would skip and pass.
      - run: python -c "import ecs_physics, sys; sys.exit(not ecs_physics.accelerated)"
      - run: python -m pytest -q -n auto
      # Each system has its own build of pymunk, so the oldest is tried here too.
      - run: python -m pip install "pymunk==6.9.0"
      - run: python -c "import ecs_physics, sys; sys.exit(not ecs_physics.accelerated)"
      - run: python -m pytest -q -n auto tests/engine tests/geometry tests/queries tests/snapshots tests/collision/test_crowds.py

  wheels:
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install cibuildwheel
      - run: python -m cibuildwheel --output-dir wheelhouse
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/*.whl
