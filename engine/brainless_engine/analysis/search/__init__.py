"""Reads a search: the tables of its candidates, the scores of its champions, and the checks of its record."""
