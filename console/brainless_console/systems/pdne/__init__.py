"""The views of a PDNE run, and the animation of one evolution."""
