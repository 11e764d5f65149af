"""The science. Each system declares its parameters and turns (block, cells) into trial rows."""
