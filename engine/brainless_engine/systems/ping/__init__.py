"""PING: a trained conductance-based classifier whose inhibitory loop can be switched on."""
