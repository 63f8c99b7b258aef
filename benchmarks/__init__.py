"""The same seeded scenes on this library, on raw pymunk and on Box2D v3. Run `python -m benchmarks --help`."""
