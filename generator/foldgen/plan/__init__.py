"""Decides how each unit runs. A plan changes speed, never a result."""
