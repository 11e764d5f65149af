"""The Results page, which shows a run's plots, tables and views."""
