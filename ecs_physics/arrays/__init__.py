"""Many bodies, joints or worlds at once, as numpy arrays."""
