"""The tables of the physics state, their Python faces, and the kernel that steps them. Only this floor knows pymunk."""
