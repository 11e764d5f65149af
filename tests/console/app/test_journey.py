"""The whole experiment by keyboard, as a newcomer would go through it."""

from textual import events

from brainless_engine.analysis import tables
from brainless_engine.runs.lookup import records
from tests.console.app.driving import console
from tests.support import command, finished

REFINED = """name = "both"
blocks = 12
[models.falandays]
[tasks.tracking]
ticks = 600
[tasks.delayed_cue]
[sweep]
scale = [0.3, 1, 3]
[conditions]
both = {}
targets = { adapt_weights = false }
[contrasts]
primary = "targets - both"
[refine]
rounds = 1
points = 1
"""


async def test_new_plan_mistake_fix_launch_monitor_results_replay(runs):
    async with console(runs) as user:
        await user.sees("No runs yet")
        await user.press("n", "enter", "l")
        await user.sees("cannot be launched")
        user.app.clear_notifications()
        await user.press("a", "enter", "down", "a", "enter")
        await user.sees("Valid: 1 cell, 128 trials")
        await user.press("home", "enter", *["down"] * 4, "enter", "0")
        await user.sees("must be a whole number from 1")
        await user.write("9")
        await user.sees("Valid: 1 cell, 36 trials")
        await user.press("l")
        await user.sees("36: 9 blocks of 4")
        await user.press("enter")
        await user.sees("completed: 36 of 36 trials", "null 0.000914 (n=1,024)", "9 blocks, 95% guarded")
        assert "provisional" not in user.screen
        rows = tables.trials(records(runs)[0])
        await user.press("enter")
        await user.sees("Plot", "9 blocks")
        await user.press("enter")
        await user.sees(f"{rows['raw'].mean():.3f}")
        await user.press("enter", "down", "down", "enter", "down", "enter")
        await user.sees("Block 2, trial 1", "equals")
        (view,) = user.app.screen.player.animations
        assert view.replay.score == rows.query("block == 2 and trial == 1")["raw"].item()


async def test_keys_that_arrive_together_keep_their_order(runs):
    async with console(runs, finished("smoke", runs)) as user:
        await user.sees("8 blocks")
        await user.press("4")
        await user.sees("Plot", "8 blocks")
        for key in ["n", *"both/targets", "enter", "t"]:
            user.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await user.sees("delayed_cue: both/targets")


async def test_further_analyses_and_publishing(runs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record = finished(REFINED, runs)
    async with console(runs, record, (140, 40)) as user:
        await user.sees("○ exploratory")
        await user.press("4")
        await user.sees("Plot", "12 blocks")
        await user.press("space", "i")
        await user.sees("simultaneous band", "95% band")
        await user.press("t", "d")
        await user.sees("delay 8", "delay 128")
        await user.press("m", "down", "enter")
        await user.sees("Decisions", *(f" {point.value:g}" for point in record.plan().refined))
        await user.press("m", *["down"] * 4, "enter")
        await user.write("0.125")
        await user.sees("effect 0.125", "blocks_needed")
        await user.press("y", "enter")
        await user.sees("The record is verified.")
        await user.press("escape", "h", "enter", "z", "enter")
        await user.until(lambda: {".html", ".zip"} <= {path.suffix for path in tmp_path.glob(f"{record.id}*")})
        await user.press("k")
        await user.sees("both-confirm", "Valid")


async def test_recorded_quantities_are_curves_over_the_trial(runs):
    record = finished("smoke", runs, "samples=5")
    async with console(runs, record) as user:
        await user.sees("8 blocks")
        await user.press("a", "a")
        await user.sees("targets - both, firing_rate", "→ tick", "scale 0.3")
        await user.press("4")
        await user.sees("Plot", "8 blocks")
        await user.press("a", "a", "a", "c")
        await user.sees("mean distance of a weight")
        await user.press("f", "end", "enter")
        await user.sees("tracking, targets: conditions")
        await user.press("enter")
        await user.sees("1      500   0.000  [0.000, 0.000]")  # frozen weights do not move
    printed = command(
        "results", record.path, "--outcome", "firing_rate", "--at", "Scale=1.0", "--at", "task=tracking", "--csv"
    )
    assert [line.split(",")[1:5] for line in printed.stdout.splitlines()[1:]] == [
        ["tracking", "1.0", condition, str(tick)] for condition in ("both", "targets") for tick in range(100, 600, 100)
    ]
