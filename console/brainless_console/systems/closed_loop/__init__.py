"""How the closed loop is shown."""
