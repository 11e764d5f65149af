"""Kills a run's supervisor at 50 random moments, and compares its rows with an undisturbed run's.

python -m tests.benchmarks.kills [KILLS]
"""

import os
import sys
import tempfile
from pathlib import Path

from brainless_engine.runs import control
from tests.engine.runs import rig
from tests.support import finished

if __name__ == "__main__":
    kills = int(sys.argv[1]) if sys.argv[1:] else 50
    blocks = f"blocks={200 * kills}"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["XDG_STATE_HOME"] = name  # a queue of its own
        expected = rig.rows(finished(rig.PLAN, folder, blocks))
        # Commits come many times a second, so that kills often fall inside one, or inside a merge.
        os.environ["PYTHONPATH"] = rig.customised(folder / "site", rig.SLOW.format(seconds=0.01) + rig.QUICK_COMMITS)
        record = control.launch(rig.plan(blocks), folder, rig.TWO)
        counts = rig.survive_kills(record, kills, window=0.3)
        assert rig.rows(record) == expected
        assert not record.damage()
        print(f"{kills} kills, at {len(set(counts))} different counts up to {counts[-1]:,} trials done.")
        print(f"All {len(expected):,} rows are bit-identical, each once, in {len(rig.files(record))} files.")
