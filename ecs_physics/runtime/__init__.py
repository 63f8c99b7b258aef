"""Wires one world's systems together, and runs them."""
