"""An export, a report and a trace name no folder of their author's, and an export still verifies."""

import base64
import hashlib
import io
import json
import re
import socket
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from brainless_console.report.document import write_report
from brainless_engine.analysis import tables
from brainless_engine.analysis.replay import replay
from brainless_engine.analysis.verify import verify
from brainless_engine.runs import control
from brainless_engine.runs.record import archive, layout
from brainless_engine.runs.record.anonymous import Anonymous
from brainless_engine.systems.lens import scene
from tests.engine.runs import rig
from tests.engine.systems.ping import small
from tests.support import finished

pytestmark = pytest.mark.usefixtures("inline")

PING = """# The digits are in {home}, and were copied from /scratch/jdoe42/old/digits.npz
name = "digits"
question = "Is {home}/digits.npz like the copy in ~jdoe42?"
blocks = 2
trials = 2
[models.ping]
e_cells = 16
duration = 10
[tasks.mnist]
train_digits = 10
epochs = 1
[sweep]
DATA = [
    " {home}/digits.npz",  # not ~/jdoe42/other.npz
    '{home}/copy/digits.npz',
    "{home}",
]
[contrasts]
p = 'data["{home}/DIGITS.npz"] - data["{home}"]'
"""


def contents(data):
    """All the names and bytes in a zip file, and in those inside it."""
    with zipfile.ZipFile(io.BytesIO(data)) as zipped:
        files = {name: zipped.read(name) for name in zipped.namelist()}
    return b"".join(name.encode() + (contents(each) if each[:2] == b"PK" else each) for name, each in files.items())


def published(record, tmp_path, name="out"):
    path = archive.export(record, tmp_path / name)
    whole = contents(path.read_bytes())
    for private in ("jdoe42", "my data", str(tmp_path)):
        assert private.encode() not in whole
    with zipfile.ZipFile(path) as zipped:  # not the engine's source, in which a short host name can occur by chance
        outer = b"".join(each for each in map(zipped.read, zipped.namelist()) if each[:2] != b"PK")
    assert f'"{socket.gethostname()}"'.encode() not in outer
    copy = archive.unpack_temporarily(path)
    assert [check for check in verify(copy, None, 1) if check.faults] == []
    assert (copy.status().state, copy.status().done) == ("completed", record.status().done)
    return copy


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.fixture
def home(tmp_path):
    (folder := tmp_path / "my data" / "jdoe42").mkdir(parents=True)
    return folder


def test_digits_are_named_by_their_file_and_hash(runs, home, tmp_path):
    small.write_idx(home, small.arrays())
    (home / "copy").mkdir()
    for folder in (home, home / "copy"):
        np.savez(folder / "digits.npz", **small.arrays())
    record = finished(PING.format(home=home), runs)
    control.extend(record, 3)
    before = rig.files(record)
    copy = published(record, tmp_path)
    assert rig.files(record) == before
    npz, idx = sha256(home / "digits.npz"), "train-images-idx3-ubyte.gz"
    levels = (f"sha256-{npz}/digits.npz", f"sha256-{npz}-2/digits.npz", f"sha256-{sha256(home / idx)}/{idx}")
    assert copy.plan().axes["data"] == levels
    assert copy.plan().contrasts == {"p": f'data["{levels[0]}"] - data["{levels[2]}"]'}
    assert not {*layout.parts(copy.ledger(), "digits")} & {*record.ledger()}, "a guess at a path could be confirmed"
    assert published(copy, tmp_path, "again").ledger() == copy.ledger()

    for each in (record, copy):
        control.extend(each, 4)
    pd.testing.assert_frame_equal(*(tables.trials(each).drop(columns="data") for each in (record, copy)))


@pytest.mark.parametrize("kept", [True, False], ids=["still there", "changed since"])
def test_a_picture_is_named_by_its_file_and_hash(runs, home, tmp_path, kept):
    pixels = np.zeros((scene.ROWS, scene.COLUMNS), np.uint8)
    pixels[:4, :4] = 255
    Image.fromarray(pixels).save(picture := home / "cat.png")
    blocks = len(scene.blocks(pixels / 255))
    text = f'name = "cat"\nblocks = {blocks}\ntrials = 1\n[models.lens]\n[tasks.patches]\npicture = "{picture}"\n'
    record = finished(text, runs)
    if not kept:
        Image.fromarray(255 - pixels).save(picture)
    (stored,) = record.path.glob("scenes/*")
    expected = f"sha256-{sha256(picture)}" if kept else f"pixels-sha256-{sha256(stored)}"
    assert published(record, tmp_path).plan().cells[0].values["picture"] == f"{expected}/cat.png"


def test_a_name_and_a_label_lose_their_folders_and_stay_within_their_limits(runs, home, tmp_path, monkeypatch):
    monkeypatch.chdir(home.parent)
    pixels = np.zeros((scene.ROWS, scene.COLUMNS), np.uint8)
    pixels[:4, :4] = 255
    Image.fromarray(pixels).save(home / "cat.png")
    name = "A lens with a long name, which looks at the picture in {}"
    text = f'name = "{name.format("jdoe42/cat.png")}"\nblocks = {len(scene.blocks(pixels / 255))}\n'
    text += '[models.lens]\n[tasks.patches]\n[conditions.own]\npicture = "jdoe42/cat.png"\nlabel = "jdoe42/cat.png"\n'
    plan = published(finished(text, runs), tmp_path).plan()
    assert (plan.name, plan.labels) == (name.format("cat.png"), {"own": "cat.png"})


def test_a_record_without_paths_is_exported_byte_for_byte(runs, tmp_path):
    record = finished(rig.PLAN, runs)
    assert published(record, tmp_path).ledger() == record.ledger()
    prose = Anonymous(record, record.ledger()).prose
    for text in ("spikes/s/cell and a / b", "see https://example.org/home/a/b", "~5% of 1/2", "and/or /tmp"):
        assert prose(text) == text
    assert (
        prose("from /home/jo/a/b.toml, (/Users/jo), ~jo/x, ../jo/y, file:///u/jo/z")
        == "from b.toml, (~), x, y, file://z"
    )


def test_a_report_and_a_trace_name_files_as_the_export_does(runs, home, tmp_path):
    small.write_idx(home, small.arrays())
    (home / "copy").mkdir()
    for folder in (home, home / "copy"):
        np.savez(folder / "digits.npz", **small.arrays())
    record = finished(PING.format(home=home), runs)
    copy = published(record, tmp_path)
    page, exported = (write_report(each, tmp_path / name)[0].read_text() for each, name in [(record, "a"), (copy, "b")])
    picture = re.compile(r'base64,([^"]+)')  # each holds the time at which it was drawn
    assert picture.sub("", page) == picture.sub("", exported)
    pictures = [base64.b64decode(each).decode() for each in picture.findall(page)]
    assert not [text for text in (page, *pictures) if "jdoe42" in text]

    about = str(replay(record, record.plan().cells[0], 0, 0).arrays["about"])
    assert "jdoe42" not in about
    named = {json.loads(about)[part]["data"] for part in ("cell", "settings")}
    assert named == {f"sha256-{sha256(home / 'digits.npz')}/digits.npz"}
