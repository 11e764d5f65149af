"""Editing a plan: its form and fields, the draft and its autosave, and the edits to its TOML text."""
