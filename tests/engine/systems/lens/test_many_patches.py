"""Chosen patches, several pictures, the pulses' settings, and learning from patches other than the one scored."""

import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from brainless_engine import api
from brainless_engine.analysis.replay import replay
from brainless_engine.analysis.verify import verify
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.document import parse
from brainless_engine.plan.editor.forms import Form
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control
from brainless_engine.systems.lens import cable, oja, patches, pictures
from brainless_engine.systems.lens.bench import Bench
from brainless_engine.systems.lens.scene import Patch, blocks, painted
from tests.support import finished, stopped

PLAN = 'name = "a"\n[models.lens]\n[tasks.patches]\n'


def speckled(path, seed):
    Image.fromarray(np.random.default_rng(seed).integers(90, 160, (8, 12), np.uint8)).save(path)
    return str(path)


def unseen(scene, *held_out):
    """The contours of all the patches with contour that lie wholly outside those held out, in plain NumPy."""
    marked = np.array(scene)
    for column, row in held_out:
        marked[row : row + 8, column : column + 8] = np.nan
    quadrants = sliding_window_view(marked, (8, 8)).reshape(-1, 2, 4, 2, 4).mean(axis=(2, 4)).reshape(-1, 4)
    clockwise = quadrants[:, [0, 1, 3, 2]]
    contours = abs(clockwise - np.roll(clockwise, -1, axis=1))
    return contours[np.linalg.norm(contours, axis=1) >= 0.1]


def rows_of(*overrides, blocks=(0,)):
    plan = PlanFile(PLAN, overrides=overrides).plan()
    return plan.system.run(plan.cells, blocks, 1, plan.seeds, {})


@given(st.integers(0, 40), st.integers(0, 24))
def test_no_patch_that_is_learned_from_shares_a_pixel_with_the_one_scored(column, row):
    found = patches.others([painted()], [patches.Place(0, Patch(column, row))], "contour")
    np.testing.assert_allclose(found, unseen(painted(), (column, row)), atol=1e-12)


def test_learning_from_others_is_ojas_rule_and_finds_their_leading_direction():
    shown, weights = unseen(painted(), (24, 6), (0, 24)), np.full(4, 0.5)
    for n in range(100 * 160):
        z = shown[int(n * (5**0.5 - 1) / 2 % 1 * len(shown))]
        weights += 0.02 * (weights @ z) * (z - (weights @ z) * weights)
    assert weights == pytest.approx(abs(np.linalg.eigh(shown.T @ shown)[1][:, -1]), abs=0.02)
    rows = rows_of("patches=24,6; 0,24", "adaptations=100", "learn_from=others", "learning_rate=0.02")
    x = np.array(Bench().x)
    assert rows["cosine"] == pytest.approx([weights @ x / np.linalg.norm(weights) / np.linalg.norm(x)])
    assert rows["soma_peak"] == pytest.approx([cable.simulate(cable.Lens(), tuple(x), tuple(weights)).soma.max()])


def test_the_pages_actions_on_other_patches_go_on_where_the_last_stopped():
    bench = Bench().set(learning_rate=0.1).adapted_to_others().adapted_to_others()
    assert bench.weights == pytest.approx(oja.adapt_to_many(oja.UNIFORM, unseen(painted(), (24, 6)).tolist(), 2, 0.1))


def test_a_rate_that_diverges_fails_the_trial_with_its_cause(runs):
    record = finished(PLAN, runs, "measurement=brightness", "patches=10,12; 0,0", "adaptations=1", "learning_rate=1")
    assert api.open_run(record.path).trials()["error"].fillna("").tolist() == [
        "Oja's rule diverges at a learning_rate of 1; lower that",
        "",
    ]


def test_pulses_have_the_times_and_sizes_that_are_set():
    pulses = {"context_size": 0.3, "context_duration": 7, "return_at": 5, "return_size": 0.6, "return_duration": 2}
    lens = cable.Lens(
        leak=0, context=True, return_pulse=True, input_size=2, input_duration=30, input_stagger=4, **pulses
    )
    expected = np.zeros((481, 33))
    expected[108:138, 6], expected[112:142, 14], expected[116:146, 22], expected[120:150, 30] = 1, 2, 3, 4
    expected[124:131, 4], expected[5:7, 32] = 0.3, 0.6
    run = cable.simulate(lens, (1, 2, 3, 4), oja.UNIFORM)
    assert np.array_equal(run.currents, expected)
    assert run.voltages[-1].sum() + run.soma[-1] == pytest.approx(expected.sum())  # with no leak, all charge is kept
    assert [lens.phase(tick) for tick in (4, 5, 107, 108, 150)] == ["rest", "return", "rest", "input", "waiting"]


@pytest.mark.parametrize(("chosen", "count"), [("contour", 17), ("all", 24), ("24,6; (32, 0)", 2)])
def test_the_blocks_of_chosen_patches_are_counted(chosen, count):
    assert api.check(PlanFile(PLAN, overrides=[f"patches={chosen}"])).blocks == count


def test_several_pictures_are_pooled_and_their_record_needs_none_of_them(tmp_path, runs):
    (folder := tmp_path / "private").mkdir()
    paths = [speckled(folder / f"{seed}.png", seed) for seed in range(2)]
    scenes = [pictures.load(path).scene for path in paths]
    text = f"{PLAN}picture = {paths}\n[conditions]\nothers = {{ adaptations = 2, learn_from = 'others' }}\n"
    record = finished(text, runs, workers=1)
    api.open_run(record.path).export(tmp_path / "public.zip")
    for path in folder.iterdir():
        path.unlink()
    control.extend(record, file=PlanFile(text + "plain = {}\n"))
    assert stopped(record).state == "completed"
    assert [check for check in verify(record, None, 1) if check.faults] == []
    trials = api.open_run(record.path).trials().query("condition == 'others'")
    places = [[number, *patch] for number, scene in enumerate(scenes) for patch in blocks(scene)]
    assert trials[["picture_number", "patch_column", "patch_row"]].to_numpy().tolist() == places
    assert 24 < len(places) < 48
    again = replay(record, record.plan().cells[0], len(places) - 1, 0)
    assert np.array_equal(again.arrays["scene"], scenes[1])
    shown = np.vstack([unseen(scenes[0], places[0][1:]), unseen(scenes[1], places[-1][1:])])
    assert again.arrays["weights"] == pytest.approx(oja.adapt_to_many(oja.UNIFORM, shown.tolist(), 2, 0.015))
    with zipfile.ZipFile(tmp_path / "public.zip") as archive:
        assert not [name for name in archive.namelist() if "plan" in name and b"private" in archive.read(name)]


def test_pictures_on_an_axis_need_the_same_number_of_patches(tmp_path):
    paths = [speckled(tmp_path / f"{seed}.png", seed) for seed in range(2)]
    text = f"{PLAN}[sweep]\npicture = {paths}\n"
    with pytest.raises(BrainlessError, match='set patches = "all"'):
        api.check(PlanFile(text))
    assert api.check(PlanFile(text, overrides=["patches=all"])).trials_total == 48
    with pytest.raises(BrainlessError, match="give the same scene"):
        api.check(PlanFile(f"{PLAN}picture = {[paths[0], speckled(tmp_path / 'copy.png', 0)]}"))


def test_the_editor_takes_one_picture_or_a_list():
    def field(text):
        form = Form(parse(text))
        return next(
            each for section in form.sections.values() for each in form.fields(section) if each.name == "picture"
        )

    for typed, value in (("my, own.png", "my, own.png"), ("[a 1.png, 2.png]", ("a 1.png", "2.png"))):
        text = field(PLAN).enter(PLAN, typed)
        assert PlanFile(text).plan().cells[0].settings["picture"] == value
        assert field(text).enter(text, field(text).shown) == text
