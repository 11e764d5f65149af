"""The views of a PING run."""

FIRST = ("loop", "rasters", "spectrum")
