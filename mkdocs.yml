site_name: ecs_physics
site_description: A 2D physics library for Python, for games and simulations

# With these the site opens from its folder, with no server, and asks no other host for anything.
use_directory_urls: false
theme:
  name: material
  font: false
  icon:
    logo: material/vector-triangle
  features: [navigation.tabs, navigation.footer, content.code.copy, toc.follow]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: blue grey
      toggle: { icon: material/weather-night, name: Switch to dark mode }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: blue grey
      toggle: { icon: material/weather-sunny, name: Switch to light mode }
extra_css: [hooks/site.css]

exclude_docs: |
  *.py
  __pycache__/
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

hooks: [docs/hooks/reference.py, docs/hooks/repository.py]
watch: [README.md, CHANGELOG.md, ecs_physics, components, systems]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [docs/hooks/docstrings.py]
            docstring_section_style: list
            group_by_category: false
            line_length: 80
            separate_signature: true
            show_attribute_values: false
            show_if_no_docstring: true
            show_overloads: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            signature_crossrefs: true

# `hooks/repository.py` brings in the pages that lie outside docs/.
nav:
  - Home: index.md
  - Start:
      - start/installing.md
      - start/first-game.md
      - start/first-simulation.md
      - start/from-pymunk-or-box2d.md
      - repository/examples/README.md
      - repository/CHANGELOG.md
  - Guide:
      - guide/bodies.md
      - guide/time.md
      - guide/motion.md
      - guide/forces.md
      - guide/joints.md
      - guide/layers.md
      - guide/queries.md
      - guide/events.md
      - guide/characters.md
      - guide/rollback.md
      - guide/learning.md
      - guide/environments.md
      - guide/levels.md
      - guide/scenes.md
      - guide/drawing.md
      - guide/troubleshooting.md
  - Reference:
      - reference/README.md
      - reference/world.md
      - reference/bodies.md
      - reference/geometry.md
      - reference/joints.md
      - reference/queries.md
      - reference/events.md
      - reference/arrays.md
      - reference/errors.md
      - reference/draw.md
      - reference/envs.md
      - reference/levels.md
      - reference/level-formats.md
      - reference/scene-format.md
      - reference/command-line.md
      - reference/limits.md
      - reference/glossary.md
  - Measurements:
      - measurements/speed.md
      - measurements/gauntlet.md
  - Contributing:
      - contributing/architecture.md
      - contributing/solver.md
      - contributing/recipes.md
      - contributing/checks.md
      - repository/benchmarks/README.md
