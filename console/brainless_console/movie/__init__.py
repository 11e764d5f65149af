"""Movies of replays. They are drawn by the same animations as the Replay page, on a canvas of pixels."""
