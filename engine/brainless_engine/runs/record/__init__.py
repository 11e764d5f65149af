"""A run's record on disk: its layout, and how it is read, written, repaired and exported."""

from brainless_engine.runs.record.reader import Record

__all__ = ["Record"]
