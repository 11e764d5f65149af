"""Runs a search: proposes its candidates, computes their trials, and keeps both in the record."""
