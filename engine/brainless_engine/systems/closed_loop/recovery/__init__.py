"""The `recovery` view: how far the score falls after an intervention, and whether and when it comes back."""
