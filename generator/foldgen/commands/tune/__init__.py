"""`foldgen tune`: times each unit's kernels in several ways on this machine's GPU."""

from .command import run
from .wanted import FORMS, Wanted, parse_size

__all__ = ["FORMS", "Wanted", "parse_size", "run"]
