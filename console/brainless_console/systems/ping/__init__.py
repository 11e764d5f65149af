"""The views of a PING run, and the animation of one trial."""
