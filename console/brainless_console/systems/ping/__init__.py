"""How PING is shown."""
