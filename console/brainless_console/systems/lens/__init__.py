"""How the lens is shown: its live page, its replay, and the picture of its results."""
