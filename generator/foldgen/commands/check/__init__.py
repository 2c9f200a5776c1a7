"""`foldgen check`: builds and runs a test of a spec's own units."""

from .command import run

__all__ = ["run"]
