"""The closed loop: spiking reservoirs that sense a world and move a body, learning only by local homeostasis."""
