"""The systems. Each owns one part of a world's state, and is told what it needs to know through the hooks in `base`."""
