"""From which to why, as the tutorial goes: adding measures, relating them to the score, and replaying a point."""

from scipy.stats import spearmanr

from brainless_engine.analysis import tables
from tests.console.app.driving import console
from tests.support import finished

PLAN = """
name = "why"
blocks = 12
[models.falandays]
nodes = 20
[tasks.tracking]
ticks = 100
[conditions]
adapting = {}
frozen = { adapt_weights = false }
"""


async def test_a_run_gains_a_measure_and_a_point_of_its_scatter_opens_a_replay(runs):
    record = finished(PLAN, runs)
    async with console(runs, record) as user:
        await user.sees("completed")
        await user.press("M")
        await user.write("mean_rat")
        await user.sees("unknown measure 'mean_rat'")
        await user.write("mean_rate")
        await user.until(lambda: record.plan().measures)
        await user.sees("Monitor", "completed")
        await user.press("4")
        await user.sees("Relations")
        await user.press("v", "v", "v")
        blocks = tables.trials(record).query("condition == 'adapting'").groupby("block")[["mean_rate", "raw"]].mean()
        await user.sees(f"adapting: rank correlation {spearmanr(blocks).statistic:+.2f}")
        quietest = blocks["mean_rate"].idxmin()
        await user.press("enter")
        await user.sees(f"{blocks['mean_rate'].min():.6g}")
        await user.press("enter")
        await user.sees(f"Trials of block {quietest}")
        await user.press("enter")
        await user.sees(f"Block {quietest}, trial 0 of tracking, adapting")
