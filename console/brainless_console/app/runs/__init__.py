"""The Runs page, which lists the runs in a folder."""
