"""The Replay page, which plays one trial as an animation."""
