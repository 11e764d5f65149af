"""How PDNE is shown."""
