"""Reads a spec, checks it and expands it to units."""

from .library import read_library

__all__ = ["read_library"]
