"""The terminal's figures, tables and words, which the commands, the app and the report share."""
