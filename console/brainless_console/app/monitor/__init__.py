"""A run while it goes: progress, calibration, and curves that sharpen."""
