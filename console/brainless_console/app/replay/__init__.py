"""The page that plays one trial, and each system's views of it."""
