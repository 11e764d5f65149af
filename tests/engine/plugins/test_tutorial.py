"""The tutorial's task, from its installed package to a record that others can read, check and grow."""

import hashlib
import json
import os
import shutil
import sys
import tomllib
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from brainless_console.api import movie
from brainless_console.app.replay.animation import Moment
from brainless_console.commands import app
from brainless_console.render.canvas import Canvas
from brainless_console.systems.closed_loop.replay import REPLAY
from brainless_engine import api, plugins
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.editor.forms import Form
from brainless_engine.plugins import loading
from brainless_engine.plugins.declarations import RESERVED_COLUMNS
from brainless_engine.runs.record import layout
from brainless_engine.runs.record.writer import Writer
from brainless_engine.systems.closed_loop import null
from tests.benchmarks.plugin import plain_trial
from tests.engine.plugins import tutorial
from tests.engine.runs import rig
from tests.support import command, reseal

SMALL = ("blocks=2", "trials=2", "nodes=20", "ticks=120")
SHA256 = hashlib.sha256(tutorial.TASK.encode()).hexdigest()


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """With the package in `site`, and the record of its plan in `runs`."""
    folder = tmp_path_factory.mktemp("tutorial")
    (folder / "kite.toml").write_text(tutorial.PLAN)
    path = os.pathsep.join([str(tutorial.install(folder)), *sys.path])
    options = [word for setting in SMALL for word in ("--set", setting)]
    done = command(
        "run", folder / "kite.toml", "--runs", folder / "runs", *options, env=os.environ | {"PYTHONPATH": path}
    )
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture
def run(home, runs):
    """A copy of that record, on a machine without the package."""
    shutil.copytree(home / "runs", runs)
    return api.open_run()


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_it_is_short_and_its_scores_and_null_are_those_of_plain_python(run, home):
    assert len(tutorial.TASK.splitlines()) < 60
    plugins.load(home / "site" / "kite.py")
    plan, rows = run.record.plan(), run.trials().query("block == 1 and trial == 1")
    for cell, row in zip(plan.cells, rows.itertuples(), strict=True):
        mask, weights, inputs, outputs, *_ = plan.system.wiring(cell, 1, plan.seeds)
        draws = plan.seeds.generator("world", ("paired-worlds", "kite", 1, 1)).uniform(-1, 1, 4)
        rates = 1.0 * (row.condition == "adapting"), 0.01
        plain = plain_trial.py_func(120, row.wind, mask, weights, inputs, outputs, *rates, draws)
        assert row.raw == pytest.approx(plain, abs=1e-9)

    calibration = run.record.calibrations()[row.calibration]
    x, *gusts = null.SEEDS.generator("world", ("paired-worlds", "kite", 5, 0)).uniform(-1, 1, 4)
    actions = 2 * null.SEEDS.generator("control", ("paired-mechanism", "kite", 5, 0)).random(120) - 1
    path = [x := np.clip(x + row.wind * gusts[tick // 50] + 0.2 * push, -1, 1) for tick, push in enumerate(actions)]
    assert calibration.scores[5] == pytest.approx(np.cos(np.pi * np.array(path)).mean())
    assert row.normalised == pytest.approx((row.raw - calibration.null_mean) / (1 - calibration.null_mean))


def test_its_record_is_read_without_running_any_code_even_where_it_is_installed(run, home, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(home / "site")
    archive, report = tmp_path / "kite.zip", tmp_path / "kite.html"
    for words in ("status", "status latest", f"export latest -o {archive}", f"report {archive} -o {report}"):
        assert invoke(*words.split()).exit_code == 0
    assert "mean closeness to the line" in invoke("results", archive).output
    assert f"kite@{SHA256[:16]}" in report.read_text()
    assert not loading.sources()
    assert "kite" not in sys.modules
    assert (run.path / f"plugins/{SHA256[:16]}.py").read_text() == tutorial.TASK
    assert json.loads((run.path / "plan.json").read_text())["plugins"][0]["sha256"] == SHA256
    assert invoke("results", "--table", "ports", "--plugin", "kite").exit_code == 0


def test_computing_takes_the_very_source_and_says_which(run, home, tmp_path):
    place = {"wind": 0.01, "condition": "frozen"}
    before = rig.files(run.record)
    (edited := tmp_path / "kite.py").write_text(tutorial.TASK.replace("0.2 *", "0.3 *"))
    for words in ("it is not loaded", "kite.py differs from it"):
        for compute in (lambda: run.extend(3), run.verify, lambda: run.replay(at=place), lambda: run.table("ports")):
            with pytest.raises(plugins.PluginError, match=f"kite.py .SHA-256 {SHA256[:16]}.*{words}.*--plugin FILE"):
                compute()
        plugins.load(edited)
    assert rig.files(run.record) == before
    with pytest.raises(BrainlessError, match="unknown task"):
        api.make_plan(name="x", models={"sorn": {}}, tasks={"t": {"kind": f"kite@{SHA256[:16]}"}})
    other = api.load_plan(home / "kite.toml", ticks=120).plan()
    assert {each.id for each in other.calibrations.values()}.isdisjoint(run.record.calibrations())

    copy = run.path / loading.stored_as(SHA256)
    assert "both define 'kite'" in str(invoke("--plugin", copy, "status", "--plugin", edited).exception)
    assert invoke("verify", "latest", "--all", "--plugin", copy).exit_code == 0
    replay = run.replay(at=place)
    assert replay.matches
    view = REPLAY(replay)
    for canvas in (Canvas(0, 0), Canvas(9, 2, coarse=True), Canvas(40, 10)):
        view.draw("world", canvas, Moment(30), [view])
    assert [line.split()[0] for line in str(canvas).splitlines()[1::3]] == ["x", "gust", "total"]
    assert float(str(canvas).splitlines()[1].split()[1]) == pytest.approx(replay.arrays["world_x"][30], abs=0.01)


def test_its_picture_is_drawn_and_a_mistake_in_one_names_its_line(run, home, tmp_path):
    plugins.load(home / "site" / "kite.py")
    replay = run.replay(at={"wind": 0.01, "condition": "frozen"})

    def with_picture(picture):
        text = picture + tutorial.TASK.replace("score=score,", "score=score, picture=picture,")
        (tmp_path / "kite.py").write_text(text)
        plugins.load(tmp_path / "kite.py")
        return replace(replay, cell=api.load_plan(home / "kite.toml").plan().cells[0])

    view = REPLAY(with_picture(tutorial.PICTURE.replace("(x, 0.9)", "(x, 0.9 + 0 * (1 // (101 - len(past.x))))")))
    view.draw("world", canvas := Canvas(40, 11), Moment(30), [view])
    assert f"gust {replay.arrays['world_gust'][30]:+.3f}" in str(canvas)
    assert np.nonzero(canvas.characters == "●")[1] == min(39, int(20 * (replay.arrays["world_x"][30] + 1)))
    with pytest.raises(plugins.PluginError, match=r"kite.py, line 11: ZeroDivisionError"):
        movie(tmp_path / "kite.gif", view.replay, start=90, end=100, seconds=1)
    assert not list(tmp_path.glob("*.gif*"))
    with pytest.raises(plugins.PluginError, match=r"line 13: a Ball takes single numbers"):
        with_picture(tutorial.PICTURE.replace("Ball(x,", "Ball(tail,"))


def test_a_record_that_misdescribes_or_misquotes_its_plugin_is_caught(run, home):
    plugins.load(home / "site" / "kite.py")
    (run.path / loading.stored_as(SHA256)).write_text("raise SystemExit")
    reseal(run.record)
    assert "is not the source of kite@" in {check.name: check.faults for check in run.verify(1)}["plans"][0]
    (run.path / "plan.json").write_text((run.path / "plan.json").read_text().replace('"high":1.0', '"high":9.0'))
    reseal(run.record)
    with pytest.raises(plugins.PluginError, match="does not describe kite as its source does"):
        api.open_run().extend(3)


def test_cluster_workers_are_sent_the_source_as_it_was_loaded(run, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setenv("PYTHONPATH", rig.customised(tmp_path / "site", rig.LOOPBACK_ONLY))
    (file := tmp_path / "mine.py").write_text(tutorial.TASK)
    plugins.load(file)
    file.write_text("raise SystemExit")
    (copy := run.path / loading.stored_as(SHA256)).unlink()
    with rig.dask(tmp_path) as dask:
        dask.worker()
        assert run.extend(3, scheduler=dask.address).wait().status().done == 24
    assert copy.read_text() == tutorial.TASK
    assert not any(check.faults for check in run.verify(None))


def test_a_mistake_that_only_some_settings_reach_stops_the_run_at_its_line(home, tmp_path):
    (file := tmp_path / "kite.py").write_text(tutorial.TASK.replace("int(world.tick) // 50", "int(50 * world.wind)"))
    plugins.load(file)
    with pytest.raises(
        BrainlessError, match=r"failed: .*kite.py, line 30: index 51 is outside draws, which has 0 to 41"
    ):
        api.run(api.load_plan(home / "kite.toml", wind=1), workers=1)
    assert "Traceback" not in api.open_run().record.log()


def test_forms_offer_what_is_installed_and_a_broken_package_spoils_nothing_else(home, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(home / "site")
    (broken := tmp_path / "broken-1.dist-info").mkdir()
    (broken / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (broken / "entry_points.txt").write_text(f"[{loading.GROUP}]\nbroken = broken\n")
    (tmp_path / "broken.py").write_text("\n1 / 0\n")
    monkeypatch.syspath_prepend(tmp_path)
    form = Form(tomllib.loads(tutorial.PLAN))
    assert form.kinds("tasks")["kite"].help == "Hold a kite on its line in a gusting wind"
    assert form.parameters()["wind"].allowed == "a number from 0 to 1"
    with pytest.raises(BrainlessError, match=r"plug-in broken cannot be loaded: .*broken.py, line 2: ZeroDivision"):
        api.make_plan(name="x", models={"sorn": {}}, tasks={"broken": {}})


def test_an_installed_plugin_never_takes_the_place_of_a_built_in_kind(tmp_path, monkeypatch):
    (package := tmp_path / "rival-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: rival\nVersion: 1\n")
    (package / "entry_points.txt").write_text(f"[{loading.GROUP}]\nrival = rival\n")
    (tmp_path / "rival.py").write_text(tutorial.TASK.replace('"kite"', '"pong"'))
    monkeypatch.syspath_prepend(tmp_path)
    (cell,) = api.make_plan(name="x", models={"sorn": {}}, tasks={"pong": {}}).plan().cells
    assert cell.task_kind == "pong"
    assert "'pong' is the name of a built-in kind" in loading.load_installed()[0]


def test_a_record_without_plugins_says_nothing_of_them(tmp_path):
    writer = Writer(tmp_path, {})
    with writer.commit():
        writer.add_plan(rig.PLAN, rig.plan().plan())
    assert list(json.loads((tmp_path / layout.plan_file(1, ".json")).read_text())) == ["plan", "dynamics"]
    assert sorted(writer.ledger) == ["plan.json", "plan.toml"]


def test_no_kept_field_can_take_the_name_of_a_column_that_a_record_has(run):
    assert set(run.trials().columns) - {"wind"} <= set(RESERVED_COLUMNS)
