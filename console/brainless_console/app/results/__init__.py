"""A run's curves and tables, down to single trials."""
