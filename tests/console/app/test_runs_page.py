import shutil

import pytest
from rich.cells import cell_len

from brainless_console.app.runs.listing import Listing
from brainless_engine.analysis import tables
from brainless_engine.plan import expand
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control
from brainless_engine.runs.record import Record
from tests.console.app.driving import console
from tests.support import finished, stopped, until

CUE = 'name = "{}"\nquestion = "{}"\nblocks = {}\ntrials = 1\n[models.falandays]\nnodes = 16\n[tasks.delayed_cue]\n'
HOSTILE = r"[b]bold[/b] [@click=app.quit]x[/] \u001b[2J"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for name, question, blocks in (("beta", "Is it recalled?", 3), ("[red]alpha[/]", HOSTILE, 2)):
        finished(CUE.format(name, question, blocks), folder)
    return folder


@pytest.fixture
def folder(made, runs):
    return shutil.copytree(made, runs)


async def test_an_empty_folder_tells_a_newcomer_what_to_press(runs):
    async with console(runs) as user:
        await user.sees("No runs yet", "Press w")
        for key in "345":
            await user.press(key)
            await user.until(lambda: "No runs yet" not in user.screen and "ress 1" in user.screen)
        await user.press("1", "w")
        await user.sees("weight-scale")
        assert user.app.current_mode == "plans"


async def test_the_key_line_follows_the_page_and_takes_clicks(runs):
    async with console(runs) as user:
        await user.sees("? Help")
        await user.pilot.click(offset=(user.screen.splitlines()[-1].index("Help"), 23))
        await user.sees("Help: Runs", "esc Close")


def test_wide_names_leave_room_for_the_state_and_stay_distinct(runs):
    for end in "12":
        finished(CUE.format("試" * 20 + end, "", 1), runs)
    names = [entry.row[0] for entry in Listing(runs).read()]
    assert max(map(cell_len, names)) <= 24
    assert {name[-1] for name in names} == {"1", "2"}


async def test_users_text_stays_text(folder):
    async with console(folder) as user:
        await user.sees("[red]alpha[/]", "[b]bold[/b] [@click=app.quit]x[/] ?[2J")
        assert "\x1b" not in user.screen


async def test_filter_and_sort(folder):
    async with console(folder) as user:
        await user.sees("2 runs, newest first")
        assert user.screen.index("alpha[/]  completed") < user.screen.index("beta  ")
        await user.press("s")
        await user.sees("oldest first")
        assert user.screen.index("alpha[/]  completed") > user.screen.index("beta  ")
        await user.press("slash", *"RECALL", "enter")
        await user.sees("1 of 2 runs")
        assert "alpha" not in user.screen
        await user.press("enter")
        await user.sees("delayed_cue: conditions", "3 blocks")
        await user.press("1", "escape")
        await user.sees("alpha")


async def test_delete_needs_a_yes(folder):
    async with console(folder) as user:
        await user.sees("2 runs")
        await user.press("d")
        await user.sees("and its 2 trials?")
        await user.press("enter", "n")
        assert len(list(folder.iterdir())) == 2
        await user.press("d", "y")
        await user.sees("1 run,")
        assert ["beta" in path.name for path in folder.iterdir()] == [True]


async def test_an_unreadable_record_spoils_nothing_else(folder):
    (next(folder.glob("*alpha*")) / "status.json").write_text("{")
    async with console(folder) as user:
        await user.sees("damaged", "beta", "completed")
        await user.press("home")
        await user.sees("status.json is missing or damaged")
        await user.press("r", "enter")
        await user.until(lambda: user.screen.count("completed  ") == 2)
        (next(folder.glob("*alpha*")) / "record.json").unlink()
        await user.sees("unreadable", "beta", "completed")


async def test_a_completed_run_can_be_repaired(folder):
    record = Record(next(folder.glob("*alpha*")))
    before = tables.trials(record)
    next(record.path.glob("trials/*.parquet")).write_bytes(b"x")
    async with console(folder, record) as user:
        await user.sees("damaged")
        await user.press("r", "enter")
        await user.sees("Repaired:")
    stopped(record)
    assert tables.trials(record).equals(before)


async def test_a_damaged_plan_is_named_and_the_console_stays_open(folder):
    (next(folder.glob("*alpha*")) / "plan.toml").write_text("x")
    async with console(folder) as user:
        await user.sees("2 runs")
        await user.press("c")
        await user.sees("plan.toml")
        assert user.app.current_mode == "runs"


async def test_copy_opens_the_plan_in_the_editor(folder):
    async with console(folder) as user:
        await user.sees("2 runs")
        await user.press("down", "c")
        await user.until(lambda: user.app.current_mode == "plans")
        await user.sees("beta")


async def test_extend_adds_blocks_and_refuses_to_drop_them(folder):
    async with console(folder) as user:
        await user.sees("2 runs")
        await user.press("down", "e")
        await user.write("1")
        await user.sees("! ")
        await user.write("9")
        await user.sees("completed: 9 of 9 trials", "9 blocks")


async def test_extend_adds_blocks_to_a_run_that_is_past_a_newer_limit(runs, monkeypatch):
    finished(CUE.format("old", "", 2) + '[conditions]\na = {}\nb = { leak = 0.5 }\n[contrasts]\np = "b - a"\n', runs)
    monkeypatch.setattr(expand, "MOST_ESTIMATES", 0)
    async with console(runs) as user:
        await user.sees("1 run")
        await user.press("e")
        await user.write("3")
        await user.sees("completed: 6 of 6 trials")


async def test_pause_and_resume(runs):
    record = control.launch(PlanFile.open("weight-scale", ["blocks=100000"]), runs)
    try:
        async with console(runs, record) as user:
            await user.sees("running", "provisional", "null 0.264 (n=1,024)", "95% guarded intervals")
            await user.press("p")
            await user.sees("paused: ")
            done = record.status().done
            await user.sees(f"{done:,} of 70,400,000 trials")
            await user.press("r", "enter")
            await user.until(lambda: record.status().done > done)
            await user.press("l")
            await user.sees(f"paused: {done} of")
            await user.press("escape", "q")
        assert until(lambda: record.status().state == "running")  # leaving does not stop it
    finally:
        if record.status().active:
            control.pause(record)
        stopped(record)


async def test_notes_are_taken_and_found_and_runs_are_compared(runs):
    for name in ("first", "second"):
        finished("lens", runs, f"name={name}")
    async with console(runs) as user:
        await user.sees("2 runs")
        await user.press("a", *"an [b]odd one", "tab", *"pilot", "enter")
        await user.sees("#pilot", "an [b]odd one")
        await user.press("space", "down", "o")
        await user.sees("neither is a replication", "What differs")
        assert user.screen.splitlines()[-1] == "esc Close"
        await user.press("escape", "slash", *"odd")
        await user.sees("1 of 2 runs")
