import tomllib
from contextlib import asynccontextmanager

import pytest
from textual import events

from brainless_engine.errors import RecordError
from brainless_engine.plan.editor.autosave import left_behind
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control, logout
from brainless_engine.runs.lookup import records
from tests.console.app.driving import console
from tests.support import stopped

PLAN = """# mine
name = "mine"
blocks = 2  # few

[models.falandays]

[tasks.delayed_cue]

[conditions]
a = {}
b = { leak = 0.5 }

[contrasts]
one = "b - a"
two = "a - b"
"""
WIDE = (200, 50)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logout, "warning", lambda: None)


@asynccontextmanager
async def editing(runs, text=PLAN, size=(80, 24)):
    async with console(runs, size=size) as user:
        await user.app.edit_plan(PlanFile(text, "mine.toml"))
        await user.sees("copy of mine.toml")
        yield user


def text_of(user):
    return user.app.screen_stack[0].editor.text


async def paste(user, text):
    """Quicker than a key for each letter."""
    user.app.post_message(events.Paste(text))
    await user.pilot.pause()


async def answer(user, text):
    await user.press("end", "ctrl+u")
    await paste(user, text)
    await user.press("enter")


async def test_from_nothing_through_a_mistake_to_a_launch(runs):
    async with console(runs) as user:
        await user.press("2")
        await user.sees("press Enter", "an empty plan", "delayed-cue")
        await user.press("enter")
        await user.sees("Fault 1 of 2", "! Models", "! Tasks")
        await user.press("l")
        await user.sees("cannot be launched", "Press a to add one")
        user.app.clear_notifications()
        await user.press("a", "enter", "down", "a", "enter")
        await user.sees("Valid: 1 cell, 128 trials")
        await user.press("home", "enter", *["down"] * 4, "enter", "0")
        await user.sees("! must be a whole number from 1 to 1000000, not 0")
        rows = user.screen.splitlines()
        assert "! must be" in rows[next(n for n, row in enumerate(rows) if "▌blocks" in row) + 1]
        await user.press("backspace", "3", "enter", "l")
        await user.sees("12: 3 blocks of 4", "a block is one wiring", "memory")
        await user.press("down", "0")
        await user.sees("! workers")
        await user.press("backspace", "1")
        await user.sees("on 1 worker")
        await user.press("enter", "enter")
        await user.until(lambda: user.app.current_mode in ("monitor", "results"))  # it may be over
        (record,) = records(runs)
        assert (stopped(record).state, record.status().done) == ("completed", 12)

        await user.press("2", "o", "end", "up", "enter")
        await user.sees("Copy the plan of a run")
        await user.press("enter")
        await user.sees("copy of run")
        assert text_of(user) == record.plan_file().text
    assert left_behind() == []


async def test_parts_are_added_renamed_promoted_and_removed(runs):
    async with editing(runs) as user:
        await user.press(*["down"] * 5, "a", "down", "enter", "enter", "enter")
        await answer(user, "0.01 1")
        await user.press("down", "enter", "end", "enter", "up", "enter", "3", "enter")
        await user.sees("Takes 0.01, 0.1, 1", "Valid: 6 cells")
        await user.press("escape", "down", "down", "r")
        await answer(user, "B")
        await user.sees("'B' is taken")
        await answer(user, "as is")
        await user.press(*["down"] * 4, "p", "down", "d")
        plan = PlanFile(text_of(user)).plan()
        assert (plan.axes, plan.contrasts) == ({"scale": (0.01, 0.1, 1)}, {"two": '"as is" - b'})
        await user.press("u")
        assert list(PlanFile(text_of(user)).plan().contrasts) == ["two", "one"]
        assert text_of(user).startswith(PLAN[:50])


async def test_typing_picks_a_parameter_and_undo_returns_to_the_change(runs):
    async with editing(runs) as user:
        await user.press(*["down"] * 5, "a", *"zzz")
        await user.sees("0 of")
        await user.press("enter", "escape", *"leak", "enter")
        await user.until(lambda: "[sweep]" in text_of(user))
        assert list(tomllib.loads(text_of(user))["sweep"]) == ["leak"]
        editor = user.app.screen_stack[0].editor
        await user.press("escape", "home", "enter", *["down"] * 4, "enter", "7", "enter", "escape", "end", "u")
        assert ("blocks = 2" in text_of(user), editor.fields.field.name) == (True, "blocks")
        assert user.app.focused is editor.fields


async def test_the_form_and_the_toml_stay_in_step_and_broken_toml_is_kept(runs):
    async with editing(runs, size=WIDE) as user:
        await user.press("enter", *["down"] * 4, "enter", "7")
        await user.sees("blocks = 7  # few")
        await user.press("escape")
        await user.sees("blocks = 2  # few")
        await user.press("t")
        await paste(user, "trials = ")
        await user.sees("line 1: not valid TOML", "The form returns")
        await user.press("escape", "a", "d", "enter")
        assert text_of(user) == f"trials = {PLAN}"
        await user.pilot.resize_terminal(80, 24)
        await user.press("t", "9", "enter", "escape", "enter", "end")
        await user.sees("trials     9", "Valid: 2 cells, 36 trials")


async def test_saving_asks_before_it_replaces_anything(runs, tmp_path):
    mine, other = tmp_path / "mine.toml", tmp_path / "other.toml"
    mine.write_text(PLAN)
    other.write_text("theirs")
    async with console(runs) as user:
        await user.press("2", "end", "up", "enter", "enter", "enter", "x", "ctrl+s")
        await user.sees("mine.toml  saved")
        assert mine.read_text() == PLAN.replace('"mine"', '"x"')
        mine.write_text("changed")
        await user.press("y", "ctrl+s")
        await user.sees("Replace the file?")
        await user.press("n")
        await answer(user, "other")
        await user.sees("Replace the file?")
        assert other.read_text() == "theirs"
        await user.press("y")
        await user.sees("other.toml  saved")
    assert (mine.read_text(), tomllib.loads(other.read_text())["name"]) == ("changed", "xy")
    assert left_behind() == []


async def test_unsaved_work_outlives_another_plan_and_the_console(runs):
    async with editing(runs) as user:
        await user.press("t", "[")
        await user.app.edit_plan(PlanFile.open("smoke"))
        await user.sees("copy of smoke", "is kept")
        await user.press("enter", "enter", "z")
    assert {left.draft.text[:2] for left in left_behind()} == {"[#", "# "}
    async with console(runs) as user:
        await user.press("2")
        await user.sees("Recover  z", "Recover  a draft")
        await user.press("d", "y", "enter")
        await user.sees("unsaved", "not valid TOML")
        assert text_of(user) == f"[{PLAN}"
        assert left_behind() == []


async def test_work_that_cannot_be_autosaved_is_not_dropped_unasked(runs, tmp_path):
    (tmp_path / "xdg_state_home").write_text("not a folder")
    async with editing(runs) as user:
        await user.press("t", "#")
        await user.sees("no draft can be kept")
        await user.app.edit_plan(PlanFile.open("smoke"))
        await user.sees("Unsaved work")
        await user.press("n")
        assert text_of(user) == f"#{PLAN}"


async def test_hostile_text_stays_text(runs):
    text = PLAN.replace('"mine"', r'"[b]x[/] \u001b[2J"').replace("a = {}", '"a[/][@click=x]" = { "[/]" = "[/]" }')
    async with editing(runs, f"# \x1b[2J\n{text}", WIDE) as user:
        await user.sees("# ?[2J")
        await user.press("ctrl+k", "escape")
        await user.sees("[b]x[/] ?[2J", "a[/][@click=x]")
        await user.press("f")
        await user.sees("conditions.a[/][@click=x] ─", "Not a setting")
        assert "\x1b" not in user.screen


async def test_the_launch_dialog_passes_on_the_place_and_warns_of_logout(runs, monkeypatch):
    asked = []

    def launch(file, folder, options):
        asked.append(options)
        raise RecordError("not today")

    monkeypatch.setattr(control, "launch", launch)
    monkeypatch.setattr(logout, "warning", lambda: "This machine ends your processes")
    pytest.importorskip("dask_jobqueue")
    async with editing(runs) as user:
        await user.press("l")
        await user.sees("! This machine ends your processes", "memory")
        await user.press("right", "enter")
        await user.sees("give its address")
        await user.press("down")
        await answer(user, "tcp://127.0.0.1:8786")
        await user.sees("not today")
        await user.press("up", "right", "down", "3", "up", "up")
        await answer(user, "lo")
        await user.sees("on 24 workers", "not today")
    scheduler, slurm = asked
    assert (scheduler.scheduler, scheduler.slurm) == ("tcp://127.0.0.1:8786", None)
    assert (slurm.scheduler, slurm.slurm.jobs, slurm.slurm.interface) == (None, 3, "lo")


async def test_a_search_is_built_as_a_sweep_is(runs):
    async with editing(runs) as user:
        await user.press("a", *"search", "enter", *"threshold", "enter")
        await user.sees("search.space.threshold", "Valid: 512 points")
        space = tomllib.loads(text_of(user))["search"]["space"]
        assert space == {"threshold": {"from": 0.2, "to": 20, "spacing": "log"}}
        await user.press("d")
        await user.sees("Valid: 2 cells")
