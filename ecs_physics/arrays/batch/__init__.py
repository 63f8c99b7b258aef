"""Many independent copies of one world, stepped in one call."""
