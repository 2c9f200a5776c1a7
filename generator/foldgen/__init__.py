"""Turns a spec of types and operators into C reduce and transform functions."""

__version__ = "1.0.0"
