"""The lens in plans and records."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from brainless_console.views import show
from brainless_engine import api
from brainless_engine.analysis import catalogue
from brainless_engine.analysis.confirmation import confirmation
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.replay import replay
from brainless_engine.analysis.results import Results
from brainless_engine.analysis.verify import verify
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control
from brainless_engine.systems.lens import persistence, pictures, plan_export
from brainless_engine.systems.lens.bench import Bench
from brainless_engine.systems.lens.cable import departure
from brainless_engine.systems.lens.scene import blocks, painted
from tests.support import finished, stopped


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    return finished("lens", tmp_path_factory.mktemp("runs"), workers=1)


def test_the_paired_check(record):
    retention, slope = Results(record).contrasts(["raw", "slope"], record.plan().primary)
    assert (round(retention.value, 3), round(slope.value, 3), retention.blocks) == (5.007, 0.513, 17)
    frame, words, *_ = persistence.table(Evidence(Results(record)))
    row = frame.set_index("condition").loc["short_tight"]
    assert (row.longer, row.steeper, row.blocks) == (17, 0, 17)
    assert (row.retention_ratio, row.slope_low) == pytest.approx((retention.value, slope.low))
    assert "does not mean a steeper slope: short_tight has 5.007 times the retention and 0.513 times" in words
    assert "variety of patches" in words


@pytest.mark.parametrize(("width", "height"), [(80, 14), (200, 40), (60, 6)])
def test_the_view_shows_both_ratios_within_its_room(record, width, height):
    lines = show(Answer(Results(record)), "lasting").draw(width, height).plain.split("\n")
    assert len(lines) <= height
    assert max(map(len, lines)) <= width
    assert all(figure in next(line for line in lines if "a short_tight" in line) for figure in ("5.01", "0.513"))


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("blocks=18", "at most 17.*just 17 patches"),
        ("trials=2", "at most 1,.*nothing in the lens is random"),
        ("precision.width=0.1", "no fresh blocks"),
        ("weights=[1.0, 1.0]", "must be 4 numbers"),
        ("delay=40", "needs context = true"),
        ("return_at=300", "needs return_pulse = true"),
        ("learning_rate=0.1", "needs adaptations above 0"),
        ("input_duration=121", "three times input_stagger must be at most 150"),
        ("patches=24", "COLUMN,ROW pairs"),
        ("patches=41,0", "outside the scene"),
        ("patches=1,2; 1,2", "twice"),
        ('picture=["a.png", "a.png"]', "each file once"),
    ],
)
def test_a_plan_may_not_ask_for_false_replicates_or_idle_settings(override, words):
    with pytest.raises(BrainlessError, match=words):
        PlanFile.open("lens", [override]).plan()


def test_a_run_cannot_be_extended_with_blocks_or_confirmed(record):
    with pytest.raises(BrainlessError, match="at most 17"):
        control.extend(record, 34)
    with pytest.raises(BrainlessError, match="fresh seeds would only repeat"):
        confirmation(record)
    assert record.status().state == "completed"
    assert "power" not in catalogue.offered(record.plan())


@pytest.mark.parametrize("moved", [False, True])
def test_the_screens_plan_gives_the_screens_numbers(moved):
    bench = Bench().set(extent=1.7, leak=0.5, context=True, delay=48, return_pulse=True, amplification=True)
    bench = bench.set(input_stagger=3, context_size=0.2, return_at=280, learning_rate=0.03)
    tile, following = blocks(painted())[5:7]
    bench = bench.set(measurement="brightness").adapted() if moved else bench
    bench = bench.set(**tile._asdict()).adapted().adapted()
    text = plan_export.plan_text(bench)
    assert ("learned on other inputs" in text) == moved
    plan = PlanFile(text).plan()
    rows = plan.system.run(plan.cells, [5], 1, plan.seeds, {})
    runs = bench.original, bench.current
    assert rows["raw"] == [run.retention for run in runs]
    assert rows["slope"] == [run.slope[200] for run in runs]
    assert rows["peak_slope"] == [max(run.slope) for run in runs]
    assert rows["activity"] == [run.activity[200] for run in runs]
    assert rows["soma_peak"][1] == bench.current.soma[int(rows["soma_peak_tick"][1])] == max(bench.current.soma)
    assert rows["moved_peak"][1] == bench.set(**following._asdict()).current.soma.max()
    x, w = np.array(bench.x), np.array(bench.weights)
    assert rows["cosine"][1] == pytest.approx(x @ w / np.sqrt((x @ x) * (w @ w)))
    assert rows["return_departure"][1] == departure(bench.lens, bench.x, bench.weights, "return_pulse") != 0


def test_a_picture_without_contour_makes_no_plan(tmp_path):
    Image.new("L", (48, 32)).save(tmp_path / "black.png")
    with pytest.raises(BrainlessError, match="no block"):
        plan_export.plan_text(Bench(picture=pictures.load(str(tmp_path / "black.png"))))


def test_a_pictures_record_stands_without_the_file_and_withholds_what_is_undefined(tmp_path, runs):
    pixels = np.zeros((32, 48), np.uint8)
    pixels[:24, 4:8] = 255  # three tiles have an edge
    Image.fromarray(pixels).save(path := tmp_path / "edge.png")
    bench = replace(Bench().set(extent=2, column=0, row=8), picture=pictures.load(str(path)))
    text = plan_export.plan_text(bench) + "\n[conditions.silent]\nweights = [0.0, 0.0, 0.0, 0.0]\n"
    record = finished(text, runs, workers=1)
    path.unlink()

    plan = record.plan()
    assert plan.blocks == 3
    assert [check.faults for check in verify(record, None, 1)] == [[]] * 6
    again = replay(record, plan.cells[1], 1, 0)
    assert again.matches
    assert np.array_equal(again.arrays["voltages"], bench.current.voltages)

    silent = Results(record).cells(["raw"])[2]
    assert np.isnan(silent.value)
    assert "undefined in 3 blocks" in silent.note
    frame, words, *_ = persistence.table(Evidence(Results(record)))
    assert frame.retention_ratio.isna().tolist() == [False, True]
    assert "withheld in 1 of 2 rows" in words
    assert "silent" in show(Answer(Results(record)), "lasting").draw(80, 14).plain

    with pytest.raises(BrainlessError, match="has 3 tiles"):
        control.extend(record, 4)

    (scene,) = record.path.glob("scenes/*")
    stored = scene.read_bytes()
    scene.unlink()
    Image.fromarray(pixels // 2).save(path)
    with pytest.raises(BrainlessError, match="has changed since"):
        control.resume(record)
    Image.fromarray(pixels).save(path)
    control.resume(record)
    assert stopped(record).state == "completed"
    assert scene.read_bytes() == stored


@pytest.mark.parametrize(("rows", "words"), [(4, "has 12 tiles"), (8, "has 24 tiles"), (0, "gives no block")])
def test_checking_a_plan_counts_its_pictures_tiles(tmp_path, rows, words):
    Image.fromarray(np.uint8([[0, 255] * 6] * rows + [[0] * 12] * (8 - rows))).save(path := tmp_path / "a.png")
    with pytest.raises(BrainlessError, match=words):
        api.check(api.load_plan("lens", picture=path, blocks=17))
    if rows:
        assert api.check(api.load_plan("lens", picture=path)).trials_total == 8 * 3 * rows
