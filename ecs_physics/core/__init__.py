"""Values that need no world: errors, checks, handles, layers, filters and geometry."""
