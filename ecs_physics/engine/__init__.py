"""The only floor that knows pymunk's spaces, bodies and shapes, and the kernel."""
