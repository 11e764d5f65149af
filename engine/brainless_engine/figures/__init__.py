"""Figures as plain data, and their drawing for print. The console draws the same data on a terminal."""
