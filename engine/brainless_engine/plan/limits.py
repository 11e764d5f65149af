"""The limits of a plan, all well above real use. Each is checked before anything of that size is made."""

MOST_BYTES = 256_000  # of a plan's text
MOST_LABELS = 2_000  # in one table, or values on one axis
MOST_CELLS = 20_000
MOST_ESTIMATES = 50_000  # that the contrasts give for one outcome
MOST_TRIALS = 100_000_000
MOST_SEARCHED = 10_000_000  # trials of a search, whose block means are all held in memory
MOST_MEMORY = 8 * 2**30  # for one worker
MOST_RECORDED = 2**30  # bytes of recorded quantities in a run
MOST_FAULTS = 100  # reported at once
