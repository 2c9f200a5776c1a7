"""Reads a spec, checks it and expands it to units."""

from .library import Spec, read_library, read_spec

__all__ = ["Spec", "read_library", "read_spec"]
