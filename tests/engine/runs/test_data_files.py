"""A confirmation reads the file that its run read, whichever folder it is asked for in."""

import contextlib

import numpy as np
import pytest

from brainless_engine.errors import BrainlessError
from brainless_engine.plan.document import parse
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control
from brainless_engine.runs.local_files import with_found_files
from tests.engine.systems.ping.small import arrays

SMALL = ["blocks=2", "trials=3", "block_digits=10", "data=digits.npz"]


def test_a_relative_path_leads_to_the_same_file_from_anywhere(tmp_path, monkeypatch):
    monkeypatch.setattr(control, "_supervise", lambda *arguments: None)
    first, second, digits = tmp_path / "first", tmp_path / "second", arrays()
    for folder, images in ((first, digits["train_images"]), (second, 255 - digits["train_images"])):
        folder.mkdir()
        np.savez(folder / "digits.npz", **digits | {"train_images": images})
    with contextlib.chdir(first):
        record = control.launch(PlanFile.open("ping-loop", SMALL), tmp_path / "runs")
        document = parse(record.plan_file().text) | {"contrasts": {"c": "data['digits.npz'] - data['other']"}}
        assert with_found_files(document, record) == document

    monkeypatch.chdir(second)
    found = with_found_files(document, record)
    assert found["models"]["ping"]["data"] == str(first / "digits.npz")
    assert found["contrasts"]["c"] == f"data[\"{first / 'digits.npz'}\"] - data['other']"
    (first / "digits.npz").unlink()
    with pytest.raises(BrainlessError, match=r"read its data from digits\.npz"):
        with_found_files(document, record)
