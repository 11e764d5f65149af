"""A plug-in's parameter that can have no effect is refused, as a built-in one is."""

from pathlib import Path

import pytest

from brainless_engine import plugins
from brainless_engine.analysis import consistency
from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import extend
from brainless_engine.runs.record import archive
from tests.engine.plugins.tutorial import MODEL

PLAN = 'name = "inert"\n[models.hebb]\n[tasks.tracking]\ncontroller = "null"\n[sweep]\nretained = [0.1, 0.5]\n'


def test_it_cannot_be_swept_without_its_network(tmp_path):
    (tmp_path / "hebb.py").write_text(MODEL)
    plugins.load(tmp_path / "hebb.py")
    with pytest.raises(PlanError, match="retained: has an effect in no cell: it needs controller = reservoir"):
        PlanFile(PLAN).plan()
    assert len(PlanFile(PLAN, overrides=["controller=reservoir"]).plan().cells) == 2


def test_a_released_record_that_swept_it_still_verifies_and_grows(tmp_path):
    record = archive.unpack(Path(__file__).parents[1] / "runs" / "released" / "inert.zip", tmp_path)
    plugins.load(next(record.path.glob("plugins/*.py")))
    assert consistency.plans(record)[1] == []
    assert extend.next_revision(record.plan(), record.plan_file(), 3, None)[1].blocks == 3
