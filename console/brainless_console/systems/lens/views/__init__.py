"""The views of a run of the lens."""
