"""Notes, tags, search and the comparison of runs."""

import json
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import brainless_engine as brainless
from brainless_engine import BrainlessError, Run
from brainless_engine.runs.record import Record
from tests.support import command, finished

PLAN = """name = "base"  # not about pong
question = "Is #1 best?"
blocks = 4
trials = 2
[models.falandays]
[tasks.tracking]
ticks = 300
[sweep]
scale = [0.30, 1]
[conditions]
both = {}
targets = { adapt_weights = false }
[contrasts]
primary = "targets - both"
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    runs = tmp_path_factory.mktemp("runs")
    finished(PLAN, runs)
    finished(PLAN, runs, "name=leaky", "leak=0.5", "blocks=6")
    finished(PLAN, runs, "name=fresh", "partition=other")
    finished(PLAN.replace("[sweep]\nscale = [0.30, 1]\n", ""), runs, "name=fixed", "scale=1")
    return runs


@pytest.fixture
def opened(folder):
    return lambda *names: [brainless.open_run(name, runs=folder) for name in names]


@pytest.fixture
def run(opened, runs):
    (base,) = opened("base")
    return Run(Record(shutil.copytree(base.path, runs / base.id)))


def test_notes_travel_with_an_export_and_never_spoil_the_record(run, tmp_path):
    before = run.modified()
    run.note("Grüße: see /home/ada/secret/data.npz\nand more", "Pilot, #fig-2").note("second")
    assert run.modified() > before
    assert run.notebook().tags == ["fig-2", "pilot"]
    assert (run.status(thorough=True).state, run.damage()) == ("completed", ([], [], []))
    copy = brainless.open_run(archive := run.export(tmp_path / "copy"))
    assert [note.text for note in copy.notebook().notes] == ["Grüße: see data.npz\nand more", "second"]
    assert copy.notebook().tags == ["fig-2", "pilot"]
    with zipfile.ZipFile(archive) as packed:
        assert not any(b"ada/" in packed.read(name) for name in packed.namelist() if "notebook" in name)
    assert not any(check.faults for each in (run, copy) for check in each.verify(1))
    with pytest.raises(BrainlessError, match="unzip it"):
        copy.note("lost")


def test_notes_written_at_once_are_all_kept_and_one_can_be_removed(run):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: run.note(f"note {n}", f"t{n % 2}"), range(8)))
    texts = [note.text for note in run.notebook().notes]
    assert sorted(texts) == [f"note {n}" for n in range(8)]
    left = run.note(remove=2, untag="T0").notebook()
    assert ([note.text for note in left.notes], left.tags) == ([texts[0], *texts[2:]], ["t1"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"tags": "../x"}, "one word"),
        ({"untag": "x"}, "no tag 'x'"),
        ({"remove": 1}, "no note 1"),
        ({"remove": 0}, "at least"),
    ],
)
def test_a_refused_change_changes_nothing(run, change, words):
    with pytest.raises(BrainlessError, match=words):
        run.note("text", **change)
    assert run.notebook() == ([], [])


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("LEAK", "leaky"),
        ("leak = .5 tracking", "leaky"),
        ("leak=0.55", ""),
        ("scale=0.3", "base fresh leaky"),
        ("adapt_weights=false partition=other", "fresh"),
        ("pong", ""),
        ("task=track", ""),
        ('"#1 best" model=falandays', "base fixed fresh leaky"),
        ("([*=", ""),
    ],
)
def test_runs_are_found_by_their_plans(folder, text, names):
    assert sorted(run.status().name for run in brainless.list_runs(folder, find=text)) == names.split()


def test_the_commands_take_notes_and_find_them(run):
    assert "1. " in command("note", run.id, "looks", "unstable", "--tag", "pilot").stdout
    (found,) = json.loads(command("status", "--find", 'tag=pilot "looks unstable"', "--json").stdout)
    assert (found["id"], found["tags"], found["notes"][0]["text"]) == (run.id, ["pilot"], "looks unstable")
    assert not brainless.list_runs(find="tag=pil") + brainless.list_runs(find='"unstable looks"')


def test_runs_that_share_seeds_get_paired_differences(opened):
    base, leaky = opened("base", "leaky")
    comparison = brainless.compare(base, leaky, interval="expanded")
    assert "neither is a replication" in comparison.words[0]
    assert comparison.plans().values.tolist() == [
        ["name", "base", "leaky"],
        ["blocks", "4", "6"],
        ["leak", "0.25", "0.5"],
    ]
    first, second = (run.trials().groupby(["scale", "condition", "block"])["raw"].mean() for run in (base, leaky))
    within = (second - first).dropna().unstack().to_numpy()
    table = comparison.differences()
    assert table["blocks"].tolist() == [4] * 4
    np.testing.assert_allclose(table["estimate"], within.mean(axis=1))
    expected = stats.ttest_1samp(within, 0, axis=1).confidence_interval()
    np.testing.assert_allclose(table[["low", "high"]].to_numpy().T, expected)


def test_a_difference_between_runs_is_that_of_a_contrast_within_one(runs):
    plan = "name = 'a'\nblocks = 40\ntrials = 1\n[models.falandays]\n[tasks.cartpole]\n[conditions]\n"
    a, b = 'a = { controller = "null" }\n', "b = { scale = 0.1 }\n"
    first, second, both = (Run(finished(plan + text, runs)) for text in (a, b, a + b))
    columns = ["estimate", "low", "high"]
    for outcome in (None, "raw", "normalised"):
        between = brainless.compare(first, second, outcome=outcome).differences()
        within = both.contrasts(outcome or "geometric", "b - a")
        np.testing.assert_allclose(between[columns], within[columns])
        assert between["verdict"].tolist() == within["verdict"].tolist()


def test_fresh_seeds_are_not_paired(opened):
    comparison = brainless.compare(*opened("base", "fresh"))
    assert "different partitions" in comparison.words[0]
    assert comparison.differences().empty
    assert comparison.cells()["run"].tolist() == ["A", "B"] * 4


def test_a_fixed_setting_lines_up_with_that_point_of_a_sweep(opened):
    table = brainless.compare(*opened("base", "fixed")).differences()
    assert table[["scale", "estimate", "note"]].values.tolist() == [[1, 0, "identical in every block"]] * 2


def test_a_file_that_changed_under_one_name_is_a_difference(runs, tmp_path):
    path, made = tmp_path / "ring.csv", []
    for weight in (0.5, 2):
        path.write_text("source,target,weight\n" + "".join(f"{n},{(n + 1) % 12},{weight}\n" for n in range(12)))
        made.append(Run(finished(PLAN, runs, f"wiring={path}", "blocks=1")))
    assert brainless.compare(*made).plans().setting.tolist() == [f"version of {path}"]


def test_the_command_compares(opened, folder):
    done = command("compare", "base", "leaky", "fresh", "--runs", folder)
    assert done.returncode == 0, done.stderr
    for words in ("A and B share seeds", "B and C have different", "B - A", "primary = targets - both"):
        assert words in done.stdout
    for names, words in ((["base"], "2 to 26 runs"), (["base", "base"], "given twice")):
        with pytest.raises(BrainlessError, match=words):
            brainless.compare(*opened(*names))
