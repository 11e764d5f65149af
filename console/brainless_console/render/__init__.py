"""Rich renderables that the commands and the screens share."""
