"""Values that need no world: errors, checks, handles, layers, settings and geometry."""
