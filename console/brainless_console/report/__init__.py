"""A run as one HTML file, with nothing to fetch and no script."""
