"""The commands and screens. They show what the engine computes and hold no science."""
