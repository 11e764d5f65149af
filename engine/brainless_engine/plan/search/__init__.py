"""The [search] table: the space that it covers, what it optimises, and the cells that score its champions."""
