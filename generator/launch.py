#!/usr/bin/env python3
"""Runs the foldgen package that lies beside this file, for builds that have not installed it."""

import runpy
import sys
from importlib.util import find_spec

if sys.version_info[:2] < (3, 11) or not find_spec("jinja2"):
    sys.exit(
        f"foldgen: error: {sys.executable} must be Python 3.11 or later, with Jinja2 installed"
    )
sys.dont_write_bytecode = True
runpy.run_module("foldgen", run_name="__main__")
