"""A 2D physics world on esper, pymunk and numpy."""
