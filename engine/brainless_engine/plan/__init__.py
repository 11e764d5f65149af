"""Plans: their schema, reading and writing, and their expansion into cells."""
