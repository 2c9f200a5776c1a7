"""Spells out the model and its plans as files."""
