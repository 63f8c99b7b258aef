"""What may touch what, and the events for what does."""
