"""The views of a PING run."""
