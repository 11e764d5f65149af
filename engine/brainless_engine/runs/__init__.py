"""Runs: the record on disk, the supervisor that writes it, and the workers that it feeds."""
