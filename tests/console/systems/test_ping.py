import contextlib
import re
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from brainless_console.app.replay.animation import Moment
from brainless_console.commands import app
from brainless_console.render.canvas import Canvas
from brainless_console.systems import animation_of
from brainless_console.views import show, with_figures
from brainless_engine import api
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.replay import replay
from brainless_engine.analysis.results import Results
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control
from brainless_engine.systems.ping import forward
from tests.engine.systems.ping.small import arrays, bars
from tests.support import finished, stopped

TINY = ["e_cells=70", "i_cells=13", "duration=100", "input_weight=3", "readout_weight=5", "learning_rate=0.004"]
TINY += ["epochs=2", "batch=10", "blocks=2", "trials=3", "block_digits=3", "data=digits.npz"]


def ran(*arguments, code=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.stdout


def table(record, *arguments):
    return pd.read_csv(StringIO(ran("results", record.path, "--csv", *arguments)))


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    """Launched with a relative path, and then extended from elsewhere with the file gone."""
    folder = tmp_path_factory.mktemp("ping")
    np.savez(folder / "digits.npz", **arrays())
    with contextlib.chdir(folder):
        record = finished("ping-loop", folder / "runs", *TINY, workers=2)
    (folder / "digits.npz").unlink()
    control.extend(record, 3)
    assert stopped(record).state == "completed", record.log()
    return record


@pytest.fixture(scope="module")
def results(record):
    return Results(record)


def test_the_record_verifies_without_the_data_and_says_which_digits_it_used(record):
    ran("verify", record.path, "--all")
    trials, given = table(record, "--table", "trials"), arrays()
    assert trials.label.tolist() == given["test_labels"][trials.digit].tolist()
    assert trials.raw.tolist() == (trials.label == trials.answer).tolist()
    assert set(trials.groupby("digit").size()) == {11}  # each in one trial of every strength
    used = table(record, "--table", "digits")
    assert used[["source", "trained_on", "validated_on", "scored_on"]].values.tolist() == [["npz", 100, 0, 9]]
    assert table(record, "--table", "training").kept.tolist() == [False, True] * 3


def test_missing_data_and_too_many_blocks_are_refused_before_a_run(record, runs):
    for attempt in (api.check, api.launch):
        with pytest.raises(BrainlessError, match=r"digits\.npz: No such file"):
            attempt(PlanFile.open("ping-loop", TINY))
    assert not runs.exists()
    with pytest.raises(BrainlessError, match="enough for 20 blocks of 3"):
        control.extend(record, 21)
    assert record.plan().blocks == 3


def test_a_cell_alone_gives_the_rows_that_it_gave_among_the_others(record, results):
    plan, cell = results.plan, results.plan.cells[7]
    alone = plan.system.run([cell], [2], plan.trials, plan.seeds, record.prepared(cell, 2))
    for name, values in Evidence(results).rows(cell).items():
        if name in alone:
            np.testing.assert_array_equal(alone[name], values[2])


def test_the_views_show_the_recorded_numbers(record, results):
    trials = table(record, "--table", "trials")
    loop = table(record, "--view", "loop").query("outcome == 'e_rate'")
    assert loop["mean"].tolist() == pytest.approx(trials.groupby("ei_strength").e_rate.mean().tolist())
    spikes = table(record, "--view", "rasters", "--choose", "block=1", "--choose", "trial=2")
    rates = spikes.query("population == 'E'").groupby("ei_strength").size() / 70 / 0.1
    assert rates.index.tolist() == [0, 0.2, 0.4, 0.6, 0.8, 1]
    recorded = trials.query("block == 1 and trial == 2").set_index("ei_strength").e_rate
    assert rates.tolist() == pytest.approx(recorded[rates.index].tolist())
    assert "No clear rhythm in 3 blocks" in show(Answer(results), "spectrum", {"of": "ei_strength 0"}).words
    assert show(Answer(results), "spectrum").frame().hz.tolist() == list(range(10, 251, 10)) * 2
    for name in with_figures(results.plan):
        for width, height in ((80, 14), (200, 40)):
            lines = show(Answer(results), name).draw(width, height).split()
            assert height / 2 < len(lines) <= height
            assert max(line.cell_len for line in lines) <= width


def test_the_loop_is_said_to_lower_the_rate_only_on_a_verdict(results, tmp_path):
    assert "falls" not in show(Answer(results), "loop").words  # three blocks, and an extended run
    assert "trained network" not in show(Answer(results), "loop").words
    np.savez(tmp_path / "digits.npz", **arrays())
    changes = f"data={tmp_path / 'digits.npz'}", "trainings=shared", "blocks=12", "sweep.ei_strength=[0,1]"
    shared = finished("ping-loop", tmp_path / "runs", *TINY, *changes)
    assert (
        "to 1, for this one trained network, the mean E rate falls from" in show(Answer(Results(shared)), "loop").words
    )
    rates = table(shared, "--table", "trials").pivot_table("e_rate", "block", "ei_strength")
    fold = re.search(r"or ([\d.]+)-fold", show(Answer(Results(shared)), "loop").words)[1]
    assert float(fold) == pytest.approx(np.exp(np.log(rates[0] / rates[1]).mean()), rel=0.005)
    printed = " ".join(ran("results", shared.path, "--outcome", "e_rate").split())
    assert "for this one trained network): 'ei_strength 0' is higher" in printed


def test_a_replay_with_other_spikes_differs_though_its_answer_is_the_same(record, results, monkeypatch):
    cell, rates = results.plan.cells[-1], forward.rates
    assert "Also as recorded: e_rate, i_rate." in replay(record, cell, 2, 1).verdict
    monkeypatch.setattr(forward, "rates", lambda *given: (rates(*given)[0], 123.5))
    played = replay(record, cell, 2, 1)
    assert played.score == played.recorded
    assert not played.matches
    assert "it gives 123.5 for i_rate, and the record has" in played.verdict


def test_a_trial_replays_at_any_size(record, results):
    played = replay(record, results.plan.cells[-1], 2, 1)
    assert played.matches
    view = animation_of(played)
    for panel in view.panels:
        for size in ((1, 1), (6, 2), (100, 30), (38, 12)):
            view.draw(panel, canvas := Canvas(*size), Moment(view.frames), [view])
        if panel == "input":
            answer = Evidence(results).rows(played.cell)["answer"][2, 1]
            assert f"class {played.arrays['label']}, answer {answer}" in str(canvas)


def test_a_users_images_are_learned_and_shown_under_their_own_names(tmp_path):
    images, labels = bars(90)
    np.savez(
        tmp_path / "bars.npz",
        train_images=images[:60],
        train_labels=labels[:60],
        x_test=images[60:],
        y_test=labels[60:],
    )
    changes = f"data={tmp_path / 'bars.npz'}", "trials=15", "block_digits=15", "sweep.ei_strength=[0,1]", "epochs=10"
    own = finished(
        "ping-loop", tmp_path / "runs", *TINY, *changes, "input_weight=0.3", "input_rate=200", "train_rate=200"
    )
    names, trials = ["bottom", "middle", "top"], table(own, "--table", "trials")
    assert [names[each] for each in trials.label] == labels[60:][trials.digit].tolist()
    assert trials.query("ei_strength == 0").raw.mean() > 0.8
    for strength, rows in trials.groupby("ei_strength"):
        shown = table(own, "--view", "confusion", "--choose", f"of=ei_strength {strength:g}")
        for each in shown.itertuples():
            answers = rows.answer[rows.label == names.index(each.label)] == names.index(each.answer)
            assert (each.trials, each.share) == (answers.sum(), pytest.approx(answers.mean()))
    assert f"Right in {rows.raw.sum():g} of 30 trials" in show(Answer(Results(own)), "confusion").words
    played = replay(own, own.plan().cells[0], 1, 2)
    np.testing.assert_array_equal(played.arrays["image"], images[60 + played.arrays["digit"]])
    view = animation_of(played)
    view.draw("input", canvas := Canvas(60, 12), Moment(view.frames), [view])
    assert f"class {labels[60 + played.arrays['digit']]}, answer {names[played.arrays['answer']]}" in str(canvas)


def test_the_rasters_open_on_an_input_that_gives_a_rhythm(runs):
    answer = Answer(Results(finished("ping-drive", runs, "sweep.input_rate=[2, 45]", "blocks=1", "trials=1")))
    assert show(answer, "rasters").chosen["at"] == "input_rate 45"
    assert show(answer, "spectrum").words.startswith("A rhythm at")


def test_the_untrained_network_has_the_published_rates_and_rhythm():
    plan = PlanFile.open("ping-drive", ["sweep.input_rate=[20, 45, 100]"]).plan()
    rows = plan.system.run(plan.cells, [0], 4, plan.seeds, {})
    e, i, gamma = (rows[name].reshape(3, 2, 4).mean(axis=2) for name in ("e_rate", "i_rate", "gamma_hz"))
    assert e[::2, 0] == pytest.approx([157, 485], rel=0.05)
    assert [*e[::2, 1], *i[::2, 1], gamma[1, 1]] == pytest.approx([3.5, 8.5, 31.2, 76.2, 41.6], rel=0.15)
    assert np.isnan(gamma[:, 0]).all()
