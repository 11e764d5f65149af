"""Compares runs: what differs in their plans, whether they share random draws, and their results side by side."""
