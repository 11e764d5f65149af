"""The Monitor page, which shows a run while it goes."""
