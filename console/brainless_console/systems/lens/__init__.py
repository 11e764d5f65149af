"""How the lens is shown: its live page, its replay, and the view of its results."""
