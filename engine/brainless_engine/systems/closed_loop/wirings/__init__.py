"""Wirings that a model does not draw for itself: users' files, topologies and rewired controls."""
