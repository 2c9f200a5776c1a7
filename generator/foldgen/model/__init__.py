"""What a spec means: types, operators, units and their public functions."""
