"""Performance-dependent network evolution: reservoirs grown and pruned to predict Wilson-Cowan dynamics."""
