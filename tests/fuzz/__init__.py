"""Draws random specs. `python -m fuzz` builds many and compares them with the reference."""
