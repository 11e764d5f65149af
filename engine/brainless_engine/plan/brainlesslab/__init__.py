"""Reads the plans of BrainlessLab (Python 0.4, format 4) as plans of ours with the same trials."""
