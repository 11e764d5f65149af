"""From stored block means to estimates, intervals, tables and words."""
